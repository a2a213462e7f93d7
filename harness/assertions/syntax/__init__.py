"""What a sentence is parsed into, and the words, names and times that it is made of."""
