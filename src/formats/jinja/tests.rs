use minijinja::context;

use super::tags::MAX_OPERATORS;
use super::*;

#[test]
fn an_expression_has_pythons_methods_and_names_its_mistakes() {
    let eval = |source| Expression::over(source, &["text"])?.eval(context! { text => " yes " });
    assert_eq!(eval("text.strip().upper() == 'YES'"), Ok(Value::from(true)));
    for (source, cause) in [
        ("txet", "did you mean \"text\"?"),
        ("text ==", "syntax error"),
        ("text.missing", "undefined"),
        ("text.missing == 1", "undefined"),
        ("{{ text }}", "without {{"),
    ] {
        let error = eval(source).unwrap_err();
        assert!(error.contains(cause), "{source}: {error}");
    }
}

#[test]
fn an_unknown_filter_or_test_is_refused_before_it_is_reached() {
    for source in ["a or b | uper", "a and b is not od"] {
        assert!(Expression::compile(source).unwrap_err().starts_with("unknown"), "{source}");
    }
    assert!(Expression::compile("a | join('|x') is not in b or a is not none").is_ok());
}

#[test]
fn text_that_is_compared_with_a_number_is_read_as_one() {
    let eval = |source, x: &str| Expression::compile(source)?.eval(context! { x });
    for (source, x, expected) in [
        ("x > 5", "3", false),
        ("x>=-1.5", " -1 ", true),
        ("0 < x <= 10", "10.0", true),
        ("5 < x", "3", false),
        ("(5 <= [x][0] | trim) or 2 != x and true", "2", false),
        ("x in [78, 89]", "89", true),
        ("x not in (78, 89)", "89", false),
        ("[{'n': x}] | selectattr('n', 'gt', 5) | list | length > 0", "3", false),
        ("x is eq 3 and x is ne 'a'", "3", true),
        ("x == 89", "89", true),
        ("x != 89", "high", true),
        ("x > 0", "", false),
        ("not x | length > 2", "10", true),
        ("x == '> 5'", "> 5", true),
        ("x > (1)", "0", false),
        ("x > [1, 2] | length", "2", false),
        ("1 + 2 == x", "3", true),
        ("x == '1.10' and x ~ '' != '1.1'", "1.10", true),
        ("x < '2026-06-01'", "2025-12-31", true),
        ("'b' in x and 'c' not in x and x is not in ['c']", "ab", true),
        ("(true if x > 1 else false) == {'k': x > 1}.k", "0", true),
    ] {
        assert_eq!(eval(source, x), Ok(Value::from(expected)), "{source} on {x:?}");
    }
    assert!(eval("x > 5", "low").unwrap_err().contains("\"low\" is compared with a number"));
}

#[test]
fn a_template_compares_a_variables_text_with_numbers_too() {
    let template = "{% set x = columns %}{%- if 5 < x -%} big {% elif x > 2 %}{{ x }} > 2{% endif %} \
                    {%- for n in [1] if x == 3 %}!{% endfor %}{{ 3 == x and '!' -}}";
    let rendered = environment().render_str(&prepared(template), context! { columns => "3" });
    assert_eq!(rendered.unwrap(), "3 > 2!!");
}

#[test]
fn a_namespace_can_neither_hold_itself_nor_grow_without_end() {
    let render = |tags: &str| {
        let template = format!("{{% set a = namespace(x='1') %}}{{% set b = namespace() %}}{tags}");
        environment().render_str(&prepared(&template), ()).map_err(|error| cause(&error))
    };
    let in_loop =
        |value| format!("{{% for _ in range(99) %}}{{% set a.x = {value} %}}{{% endfor %}}");
    let bounded = "{% set a.x = a.x == '1' %}{%- set b.y = 1, a.x -%}{{ b.y[1] and 2 }}";
    assert_eq!(render(bounded).unwrap(), "2");
    assert!(render(&in_loop("a.x ~ a.x")).is_err());
    for (tags, problem) in [
        ("{% set a.x = a %}{{ a }}".to_owned(), "itself"),
        ("{% set a.x = [b] %}{% set b.y = {'k': a} %}{{ a }}".to_owned(), "itself"),
        (in_loop("[a.x]"), "limited"),
    ] {
        assert!(render(&tags).unwrap_err().contains(problem), "{tags}");
    }
}

#[test]
fn every_kind_of_chain_compiles_up_to_the_limit_and_is_refused_past_it() {
    for (before, after) in [
        ("", "~a"),
        ("", "|abs"),
        ("", ".b"),
        ("", "[0]"),
        ("", "()"),
        ("", " or a"),
        ("", " is odd"),
        ("-", ""),
        ("not ", ""),
        ("a if a else ", ""),
    ] {
        let chain = |n| Expression::compile(&format!("{}a{}", before.repeat(n), after.repeat(n)));
        let refusal = chain(MAX_OPERATORS).err();
        assert!(refusal.as_ref().is_none_or(|cause| cause.contains("syntax")), "{refusal:?}");
        assert!(chain(MAX_OPERATORS + 1).unwrap_err().contains("limit of 2000"), "{before}{after}");
    }
}

#[test]
fn tags_end_where_jinja_ends_them() {
    let template = "a {# {{ #} {% raw %}{{ {#{% endraw %} {{ {1: {2: '}}'}} }} {%- if b -%} it's";
    let found: Vec<&str> = tags::of(template).into_iter().map(|tag| &template[tag.span]).collect();
    assert_eq!(found, ["{# {{ #}", "{{ {1: {2: '}}'}} }}", "{%- if b -%}"]);
}
