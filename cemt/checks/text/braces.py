"""Python's str.format, as its own parser reads it. The simple messages of C#, Java and Rust read the same."""

from string import Formatter

from cemt.checks.text.marks import Fault, Mark, Markup


def read_braces(text: str) -> Markup:
    """{} has the key of the number that it stands for."""
    marks: list[Mark] = []
    at = automatic = manual = 0
    try:
        for literal, name, specification, conversion in Formatter().parse(text):
            at += len(literal) + literal.count("{") + literal.count("}")  # which the text has doubled
            if name is None:
                continue
            rest = (f"!{conversion}" if conversion else "") + (f":{specification}" if specification else "")
            start, at = at, text.index("}", at + 1 + len(name + rest)) + 1
            marks.append(Mark("named", f"{{{name or automatic}{rest}}}", start, at, text[start:at]))
            automatic, manual = automatic + (not name), manual + name.isdigit()
    except ValueError:
        at = min(found for brace in "{}" if (found := text.find(brace, at)) >= 0)
        return Markup(faults=[Fault("This brace belongs to no placeholder, so formatting fails.", at, at + 1)])
    mixed = Fault("Placeholders with and without a number are mixed, so formatting fails.", 0, len(text))
    return Markup(marks, faults=[mixed] if automatic and manual else ())
