//! What can be told of a declaration from its tokens, without knowing which names are types.

use super::lexer::Kind;
use super::source::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Braces {
    /// Also the file itself, and `extern "C"`.
    Namespace,
    Class,
    /// The body of a function or a lambda.
    Function,
    /// An initializer or a list of enumerators.
    List,
}

/// Words whose parentheses are no parameter list.
fn takes_parentheses(word: &str) -> bool {
    matches!(
        word,
        "__attribute__"
            | "__attribute"
            | "__declspec"
            | "alignas"
            | "_Alignas"
            | "decltype"
            | "__decltype"
            | "typeof"
            | "__typeof"
            | "__typeof__"
            | "typeof_unqual"
            | "_Atomic"
            | "_BitInt"
            | "explicit"
            | "requires"
    )
}

/// Words that can only start a declaration.
pub fn is_specifier(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "char"
            | "short"
            | "int"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "_Bool"
            | "bool"
            | "_Complex"
            | "const"
            | "volatile"
            | "struct"
            | "union"
            | "enum"
            | "class"
            | "static"
            | "extern"
            | "typedef"
            | "auto"
            | "register"
            | "using"
            | "constexpr"
            | "inline"
    )
}

/// Looks back from the `{` at `open` to see what it belongs to.
pub fn classify(source: &Source, open: usize) -> Braces {
    let mut at = open.wrapping_sub(1);
    match source.kind(at) {
        Kind::Literal => return Braces::Namespace,
        Kind::Mark(b'=' | b',' | b'(' | b'{') => return Braces::List,
        // After old-style parameter declarations, or after a constructor's last initializer.
        Kind::Mark(b';' | b'}' | b'.') => return Braces::Function,
        _ if source.spelling(at) == "try" => return Braces::Function,
        _ => {}
    }
    let mut angles = 0;
    loop {
        let before = source.partner(at).min(at).wrapping_sub(1);
        match source.kind(at) {
            Kind::End | Kind::Mark(b';' | b'{' | b'}' | b'(' | b'[') => return Braces::List,
            Kind::Mark(b'>') => angles += 1,
            Kind::Mark(b'<') if angles > 0 => angles -= 1,
            _ if angles > 0 => {}
            Kind::Mark(b')') if !takes_parentheses(source.spelling(before)) => {
                return Braces::Function;
            }
            Kind::Mark(b']') if !source.is(before.wrapping_add(2), b'[') => {
                return Braces::Function;
            }
            _ => match source.spelling(at) {
                "namespace" => return Braces::Namespace,
                "class" | "struct" | "union" if source.spelling(before) != "enum" => {
                    return Braces::Class;
                }
                _ => {}
            },
        }
        at = before;
    }
}

pub enum Declared {
    /// A function, or a variable that holds a lambda, with the `{` of its body if that follows.
    Named {
        name: String,
        body: Option<usize>,
    },
    UnnamedLambda,
}

/// The function that the declaration at `start` declares.
pub fn function_at(source: &Source, start: usize) -> Option<Declared> {
    let mut at = start;
    let mut name = None;
    loop {
        match source.kind(at) {
            Kind::Word if source.spelling(at) == "operator" => return operator_at(source, at),
            Kind::Word if takes_parentheses(source.spelling(at)) && source.is(at + 1, b'(') => {
                name = None;
                at += 1;
            }
            Kind::Word => name = Some(at).filter(|_| !is_specifier(source.spelling(at))),
            Kind::Mark(b'<') => at = closing_angle(source, at)?,
            Kind::Mark(b'[') if source.is(at + 1, b'[') => {}
            Kind::Mark(b'[') if at == start => return Some(Declared::UnnamedLambda),
            Kind::Mark(b'=') if source.is(at + 1, b'[') => return named(source, name?, at + 1),
            Kind::Mark(b'(') => match name {
                Some(name) if !source.is(at + 1, b'*') => return named(source, name, at),
                // A declarator in parentheses: `double (*pick(int))(double)`.
                _ => {
                    at += 1;
                    continue;
                }
            },
            Kind::Mark(b')') if name == Some(at - 1) && source.is(at - 2, b'(') => {}
            Kind::Mark(b'*' | b'&' | b'~') | Kind::Scope | Kind::Operator | Kind::Literal => {
                name = None
            }
            _ => return None,
        }
        at = source.after(at);
    }
}

fn named(source: &Source, name: usize, rest: usize) -> Option<Declared> {
    let tilde = if source.is(name.wrapping_sub(1), b'~') { "~" } else { "" };
    let name = format!("{tilde}{}", source.spelling(name));
    Some(Declared::Named { name, body: body_after(source, rest) })
}

/// Spelt as in debug information: `operator()`, `operator+=`, `operator double`.
fn operator_at(source: &Source, keyword: usize) -> Option<Declared> {
    const MAX_TOKENS: usize = 16;
    let parameters = (keyword + 2..keyword + MAX_TOKENS).find(|&at| source.is(at, b'('))?;
    let mut name = "operator".to_owned();
    for at in keyword + 1..parameters {
        if source.kind(at) == Kind::Word {
            name.push(' ');
        }
        name += source.spelling(at);
    }
    Some(Declared::Named { name, body: body_after(source, parameters) })
}

fn ends_head(kind: Kind) -> bool {
    matches!(kind, Kind::End | Kind::Directive | Kind::Mark(b';' | b'{' | b'}'))
}

/// The `{` that ends the head which `at` is part of.
pub fn body_after(source: &Source, mut at: usize) -> Option<usize> {
    while !ends_head(source.kind(at)) {
        at = source.after(at);
    }
    source.is(at, b'{').then_some(at)
}

fn closing_angle(source: &Source, mut at: usize) -> Option<usize> {
    let mut depth = 0;
    while !ends_head(source.kind(at)) {
        depth += i32::from(source.is(at, b'<')) - i32::from(source.is(at, b'>'));
        if depth == 0 {
            return Some(at);
        }
        at = source.after(at);
    }
    None
}

/// The names that the declaration at `start` declares, and the type names that it uses.
pub fn names_at<'a>(source: &Source<'a>, start: usize) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut initializer = false;
    let mut at = start;
    loop {
        match source.kind(at) {
            Kind::End | Kind::Directive | Kind::Mark(b';' | b'}') => return names,
            Kind::Mark(b'=') => initializer = true,
            Kind::Mark(b',') => initializer = false,
            Kind::Word if !initializer => names.push(source.spelling(at)),
            // `(*rows)[4]`
            Kind::Mark(b'(') if !initializer && source.is(at + 1, b'*') => {
                names.push(source.spelling(at + 2));
            }
            _ => {}
        }
        at = source.after(at);
    }
}

/// The tokens that name the variables of a declaration, up to its `;`.
pub fn declarators(source: &Source, tokens: std::ops::Range<usize>) -> Vec<usize> {
    let (mut at, mut names, mut in_initializer) = (tokens.start, Vec::new(), false);
    while at < tokens.end {
        let ends_name = matches!(source.kind(at + 1), Kind::Mark(b';' | b',' | b'=' | b'[' | b'{'))
            || source.spelling(at + 1) == "__attribute__";
        match source.kind(at) {
            Kind::Mark(b'=') => in_initializer = true,
            Kind::Mark(b',') => in_initializer = false,
            _ if in_initializer => {}
            Kind::Mark(b'<') => at = closing_angle(source, at).unwrap_or(at),
            Kind::Word if ends_name && !is_specifier(source.spelling(at)) => names.push(at),
            _ => {}
        }
        at = source.after(at);
    }
    names
}

/// Whether the `register` at `keyword` can go without changing what the declaration means.
pub fn is_plain_register(source: &Source, keyword: usize) -> bool {
    const MAX_TOKENS: usize = 16;
    let words = (keyword + 1..keyword + MAX_TOKENS)
        .take_while(|&at| source.kind(at) == Kind::Word || source.is(at, b'*'));
    let words: Vec<_> = words.map(|at| source.spelling(at)).collect();
    // With one word it is `register i;`, whose type is implied.
    words.len() > 1 && !words.iter().any(|word| matches!(*word, "asm" | "__asm" | "__asm__"))
}
