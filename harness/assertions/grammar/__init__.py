"""The grammar: from a sentence to the trees in `syntax.nodes`, by recursive descent.

A rule takes a `Cursor` and a position, and gives every way in which the words can be read from
there, each with the position after it. The tools' schemas (`syntax.vocabulary`) tell names and
values from English. Nothing is skipped: `parser.parses` keeps only the readings that use every
word, and the validator refuses a sentence that is left with none, or with two.

How `Make sure every refund call has an amount under 100` is read, from the outside in:

    frames       passes over `make sure`; `conditionals` would take an `if`, `fronted` a phrase
    joining      tries a rule for each subject, and joins statements by `and` and `or`
    fields       the subject that fits here (others: calls, documents, sequences, totals, …)
    selections   `every refund call`, with any `filters` such as `with f V`
    moods        the words before the verb, such as `must not`
    call_verbs   `has`
    arguments    `an amount`, which `names` finds in the schema
    predicates   `under 100`: `complements` after `is`, `contents` after `contains`
    assembly     the assertion that the calls, the mood and the predicate make together,
                 through `unordered`, or through `linking` where there is a word such as `before`

A sentence with no reading is tried again after `rewrites` (with `scopes` and `glosses`) has moved
its phrases into a plainer order. Then the validator tries once more with a `syntax.glossary`, which
turns on the rules for calls that are described, as in `Adds a $750 bonus for employee E-1`:

    described           `adds`, a verb for one of the tools
    described_nouns     `a … bonus`, what that tool acts on; and `described_references`,
                        `the amount it refunded`
    particulars         its arguments in any order: by name (`loose_fields`), or by what they
                        are (`telltale`, `identifiers`)
    described_readings  keeps the readings that have a sure sign of each tool

`achievements` adds that what is said to be done got no error, and `cued` loads the rarer rules on
demand.

To add a wording, extend the template of the part that it belongs to (see `cursor`), so that it
combines with all the others. `python -m benchmarks.sentences tests/assertions/samples/*` shows
what a change does to the samples.
"""
