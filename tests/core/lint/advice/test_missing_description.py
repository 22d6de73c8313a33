from tests.core.lint.support import cases, check, tool


def described(schema):
    return tool(schema, "description: 'Waits for timeout seconds.'")


CASES = {
    "tool": "{name: «'t'»}",
    "blank": "{type: 'function', function: {name: «'t'», description: ' '}}",
    "once-a-tool": described("{properties: {a: {description: 'A.'}, «b»: {}, c: {}}}"),
    "required-number": described("{properties: {«a»: {type: 'number'}}, required: ['a']}"),
    "required-string": described("{properties: {path: {type: 'string'}}, required: ['path']}"),
    "mentioned": described("{properties: {timeout: {type: 'number'}}}"),
    "enum": described("{properties: {a: {items: {enum: ['b']}}}}"),
    "nested": described("{properties: {a: {properties: {b: {}}}}}"),
    "through-a-ref": described("{properties: {a: {$ref: '#/$defs/a'}}, $defs: {a: {description: 'A.'}}}"),
}


@cases(CASES)
def test_underlines(case):
    check("missing-description", case)
