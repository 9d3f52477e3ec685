//! Splits a formula into numbers, names and signs.

use std::ops::Range;

use super::{Formula, Mistake};

/// Longer signs come first.
const SIGNS: [&str; 20] =
    ["<=", ">=", "==", "!=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "^", "(", ")", ",", "?", ":"];
/// Other ways to write a sign.
const SPELLINGS: [(&str, &str); 12] = [
    ("**", "^"),
    ("−", "-"),
    ("×", "*"),
    ("·", "*"),
    ("÷", "/"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("and", "&&"),
    ("or", "||"),
    ("not", "not"),
    ("–", "-"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Number(f64),
    /// In lower case.
    Name(String),
    Sign(&'static str),
    End,
}

pub fn split(text: &str) -> Result<Vec<(Token, Range<usize>)>, Mistake> {
    if let Some((start, _)) = text.char_indices().nth(Formula::MAX_CHARACTERS) {
        let message = format!("a formula has at most {} characters", Formula::MAX_CHARACTERS);
        return Err(Mistake::new(text, start..text.len(), message));
    }
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (length, token) = match first {
            '0'..='9' | '.' => number(rest),
            _ if first.is_alphabetic() => name(rest),
            _ => sign(rest, first),
        };
        let start = text.len() - rest.len();
        let span = start..start + length;
        tokens.push((token.map_err(|message| Mistake::new(text, span.clone(), message))?, span));
        rest = rest[length..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// How many bytes were read, and what they are.
type Read = (usize, Result<Token, String>);

fn run_of(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

fn number(text: &str) -> Read {
    let mantissa = run_of(text, |c| c.is_ascii_digit() || c == '.');
    let exponent = text[mantissa..].strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    let length = match exponent.map(|rest| (rest, run_of(rest, |c| c.is_ascii_digit()))) {
        Some((rest, digits @ 1..)) => text.len() - rest.len() + digits,
        _ => mantissa,
    };
    let word = &text[..length];
    let token = match word.parse::<f64>() {
        Ok(number) if (number as f32).is_finite() => Ok(Token::Number(number)),
        Ok(_) => Err(format!("`{word}` is too large")),
        Err(_) => Err(format!("`{word}` is not a number")),
    };
    (length, token)
}

fn name(text: &str) -> Read {
    let length = run_of(text, |c| c.is_alphanumeric() || c == '_');
    let name = text[..length].to_lowercase();
    let sign = SPELLINGS.iter().find(|(spelling, _)| *spelling == name);
    (length, Ok(sign.map_or(Token::Name(name), |(_, sign)| Token::Sign(sign))))
}

fn sign(text: &str, first: char) -> Read {
    let mut spellings = SPELLINGS.into_iter().chain(SIGNS.map(|sign| (sign, sign)));
    if let Some((spelling, sign)) = spellings.find(|(spelling, _)| text.starts_with(spelling)) {
        return (spelling.len(), Ok(Token::Sign(sign)));
    }
    let message = match first {
        '=' | '&' | '|' => format!("write `{first}{first}` for `{first}`"),
        _ => format!("`{}` has no meaning in a formula", first.escape_debug()),
    };
    (first.len_utf8(), Err(message))
}
