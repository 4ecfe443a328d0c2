//! Reads statements in squeezed form: lower case, with no blanks and with empty strings. Both source
//! forms then look alike.

pub fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    for (letter, is_quoted) in letters(text) {
        match letter {
            '\'' | '"' if !is_quoted => squeezed.push_str("''"),
            _ if is_quoted || letter.is_whitespace() => {}
            _ if letter.is_ascii() => squeezed.push(letter.to_ascii_lowercase()),
            _ => squeezed.push('?'),
        }
    }
    squeezed
}

/// Each letter, and whether it is in a string or closes one.
pub fn letters(text: &str) -> impl Iterator<Item = (char, bool)> {
    let mut quote = None;
    text.chars().map(move |letter| {
        let is_quoted = quote.is_some();
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        (letter, is_quoted)
    })
}

/// Lower case outside strings.
pub fn lower_case(text: &str) -> String {
    letters(text)
        .map(|(it, is_quoted)| if is_quoted { it } else { it.to_ascii_lowercase() })
        .collect()
}

/// Each letter outside strings, with its offset and how many brackets are open around it.
fn depths(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut offset, mut depth) = (0, 0usize);
    letters(text).filter_map(move |(letter, is_quoted)| {
        let at = offset;
        offset += letter.len_utf8();
        if is_quoted {
            return None;
        }
        depth = depth.saturating_sub(matches!(letter, ')' | ']').into());
        let around = depth;
        depth += usize::from(matches!(letter, '(' | '['));
        Some((at, letter, around))
    })
}

/// Where `wanted` first starts outside brackets and strings.
pub fn find(text: &str, wanted: &str) -> Option<usize> {
    depths(text)
        .find(|(at, _, depth)| *depth == 0 && text[*at..].starts_with(wanted))
        .map(|it| it.0)
}

pub fn split_once<'t>(text: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    find(text, separator).map(|at| (&text[..at], &text[at + separator.len()..]))
}

pub fn split<'t>(mut text: &'t str, separator: &str) -> Vec<&'t str> {
    let mut items = Vec::new();
    while let Some((item, rest)) = split_once(text, separator) {
        items.push(item);
        text = rest;
    }
    items.push(text);
    items
}

/// What is in the parentheses that open `text`, and what follows them.
pub fn group(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('(')?;
    let (close, ..) = depths(text).skip(1).find(|(.., depth)| *depth == 0)?;
    Some((&text[1..close], &text[close + 1..]))
}

pub fn is_name_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '$'
}

/// The name that opens `text`, and what follows it.
pub fn name(text: &str) -> Option<(&str, &str)> {
    let length = text.find(|letter| !is_name_part(letter)).unwrap_or(text.len());
    (length > 0 && !text.starts_with(|it: char| it.is_ascii_digit())).then(|| text.split_at(length))
}

/// The label that opens `text`, and what follows it.
pub fn number(text: &str) -> (Option<u32>, &str) {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (text[..text.len() - rest.len()].parse().ok(), rest)
}

/// A name in a designator, with its subscripts or arguments.
#[derive(Debug, Clone, Copy)]
pub struct Part<'t> {
    pub name: &'t str,
    pub subscripts: Option<&'t str>,
}

/// The designator that opens `text`, such as `a(i)%b`, and what follows it.
pub fn designator(mut text: &str) -> Option<(Vec<Part<'_>>, &str)> {
    let mut parts = Vec::new();
    loop {
        let (name, mut rest) = name(text)?;
        let subscripts = group(rest).map(|(inside, _)| inside);
        while let Some((_, after)) = group(rest) {
            rest = after;
        }
        parts.push(Part { name, subscripts });
        match rest.strip_prefix('%') {
            Some(next) => text = next,
            None => return Some((parts, rest)),
        }
    }
}

/// Every designator in an expression, those in subscripts too.
pub fn designators(text: &str) -> Vec<Vec<Part<'_>>> {
    let starts = text.char_indices().filter(|(at, letter)| {
        letter.is_ascii_alphabetic() && !text[..*at].ends_with(|it| is_name_part(it) || it == '%')
    });
    starts.filter_map(|(at, _)| Some(designator(&text[at..])?.0)).collect()
}

/// Replaces each call of `name` for whose arguments `new` has a text, the innermost first.
pub fn replace_calls(statement: &str, name: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let mut result = statement.to_owned();
    let unquoted: String = letters(statement)
        .flat_map(|(it, is_quoted)| {
            std::iter::repeat_n(
                if is_quoted || !it.is_ascii() { '?' } else { it.to_ascii_lowercase() },
                it.len_utf8(),
            )
        })
        .collect();
    for (at, _) in unquoted.rmatch_indices(name) {
        let is_whole_name =
            !unquoted[..at].trim_end().ends_with(|it| is_name_part(it) || it == '%');
        let call = group(result[at + name.len()..].trim_start()).filter(|_| is_whole_name);
        if let Some((new, rest)) = call.and_then(|(arguments, rest)| Some((new(arguments)?, rest)))
        {
            result = format!("{}{new}{rest}", &result[..at]);
        }
    }
    result
}

/// The target of an assignment or a pointer assignment.
pub fn assigned(text: &str) -> Option<Vec<Part<'_>>> {
    let (target, rest) = designator(text)?;
    rest.strip_prefix('=').filter(|value| find(value, ",").is_none()).map(|_| target)
}

/// For a one-line `if`, the statement that it guards; otherwise the statement itself.
pub fn action(text: &str) -> &str {
    let guarded = text.strip_prefix("if").and_then(group).filter(|_| assigned(text).is_none());
    guarded.map_or(text, |(_, action)| action)
}

/// A one-line `if` as it was written, cut after its condition.
pub fn cut_guard(written: &str) -> Option<(&str, &str)> {
    let (_, action) = group(&written[written.find('(')?..])?;
    Some(written.split_at(written.len() - action.len()))
}

/// As [`squeeze`], but with its strings, so that its expressions can be compiled.
pub fn compact(text: &str) -> String {
    let lower = lower_case(text);
    letters(&lower).filter(|(it, is_quoted)| *is_quoted || *it != ' ').map(|(it, _)| it).collect()
}
