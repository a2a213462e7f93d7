"""The providers: each turns a name such as `haiku` into a Model."""
