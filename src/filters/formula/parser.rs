//! From tokens to a tree, by precedence climbing.

use std::ops::Range;

use super::functions::{self, Compute, Precedence};
use super::tokens::{self, Token};
use super::{Formula, Mistake, Tree, VARIABLES};
use crate::expr::Float;

const CONSTANTS: [(&str, f64); 3] =
    [("pi", std::f64::consts::PI), ("π", std::f64::consts::PI), ("e", std::f64::consts::E)];

type Parsed = Result<Tree, Mistake>;

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, tokens: tokens::split(text)?, next: 0, nesting: 0, operations: 0 };
    let tree = parser.expression(Precedence::Conditional)?;
    if *parser.peek() == Token::End { Ok(tree) } else { Err(parser.unexpected("an operator")) }
}

struct Parser<'a> {
    text: &'a str,
    /// The last is `Token::End`, which is never passed.
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    nesting: usize,
    operations: usize,
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn take(&mut self, sign: &'static str) -> bool {
        let is_there = *self.peek() == Token::Sign(sign);
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, sign: &'static str) -> Result<(), Mistake> {
        if self.take(sign) { Ok(()) } else { Err(self.unexpected(&format!("`{sign}`"))) }
    }

    fn mistake(&self, token: usize, message: impl Into<String>) -> Mistake {
        Mistake::new(self.text, self.tokens[token].1.clone(), message)
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let (token, span) = &self.tokens[self.next];
        let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
        let bytes = self.text.as_bytes();
        let message = match token {
            Token::End => format!("{wanted} is missing at the end"),
            Token::Sign(",") if is_digit(bytes[..span.start].last()) && is_digit(bytes.get(span.end)) => {
                "write decimals with a point".to_owned()
            }
            Token::Sign(")") if self.nesting == 0 => "this `)` closes nothing".to_owned(),
            _ => format!("{wanted} is missing before `{}`", &self.text[span.clone()]),
        };
        self.mistake(self.next, message)
    }

    fn call(&mut self, token: usize, compute: Compute, operands: Vec<Tree>) -> Parsed {
        self.operations += 1;
        if self.operations > Formula::MAX_OPERATIONS {
            return Err(self.mistake(token, format!("a formula has at most {} operations", Formula::MAX_OPERATIONS)));
        }
        Ok(Tree::Call(compute, operands))
    }

    /// Operands joined by operators that bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: Precedence) -> Parsed {
        if self.nesting > Formula::MAX_NESTING {
            return Err(self.mistake(self.next, format!("a formula nests at most {} deep", Formula::MAX_NESTING)));
        }
        self.nesting += 1;
        let (mut tree, mut previous) = (self.operand()?, None);
        while let Token::Sign(sign) = *self.peek()
            && let Some((precedence, right, compute)) = functions::infix(sign).filter(|infix| infix.0 >= loosest)
        {
            let token = self.next;
            if precedence == Precedence::Comparison && previous == Some(precedence) {
                return Err(self.mistake(token, "join comparisons with `&&`, as in `0 < v && v < 1`"));
            }
            self.next += 1;
            let mut operands = vec![tree, self.expression(right)?];
            if precedence == Precedence::Conditional {
                self.expect(":")?;
                operands.push(self.expression(right)?);
            }
            (tree, previous) = (self.call(token, compute, operands)?, Some(precedence));
        }
        self.nesting -= 1;
        Ok(tree)
    }

    fn operand(&mut self) -> Parsed {
        let token = self.next;
        match self.peek().clone() {
            Token::Number(number) => {
                self.next += 1;
                Ok(Tree::Number(Float::argument(number)))
            }
            Token::Name(name) => {
                self.next += 1;
                self.named(token, &name)
            }
            Token::Sign("(") => {
                self.next += 1;
                let inner = self.expression(Precedence::Conditional)?;
                self.expect(")").map(|()| inner)
            }
            Token::Sign(sign) if let Some((precedence, compute)) = functions::prefix(sign) => {
                self.next += 1;
                let operand = self.expression(precedence)?;
                self.call(token, compute, vec![operand])
            }
            _ => Err(self.unexpected("a value")),
        }
    }

    fn named(&mut self, token: usize, name: &str) -> Parsed {
        if let Some(index) = VARIABLES.iter().position(|variable| *variable == name) {
            return Ok(Tree::Variable(index));
        }
        if let Some((_, value)) = CONSTANTS.iter().find(|(constant, _)| *constant == name) {
            return Ok(Tree::Number(Float::argument(*value)));
        }
        let Some(function) = functions::NAMED.iter().find(|function| function.name == name) else {
            let message = if *self.peek() == Token::Sign("(") {
                format!("there is no function `{name}`")
            } else {
                format!("`{name}` is not one of {}", VARIABLES.join(" "))
            };
            return Err(self.mistake(token, message));
        };
        self.expect("(")?;
        let mut operands = vec![self.expression(Precedence::Conditional)?];
        while self.take(",") {
            operands.push(self.expression(Precedence::Conditional)?);
        }
        self.expect(")")?;
        let [fewest, most] = function.operands;
        if !(fewest..=most).contains(&operands.len()) {
            let wanted = match most {
                1 => "1 value".to_owned(),
                _ if fewest == most => format!("{most} values"),
                _ => format!("{fewest} to {most} values"),
            };
            return Err(self.mistake(token, format!("`{name}` takes {wanted}, not {}", operands.len())));
        }
        self.operations += operands.len().saturating_sub(3);
        self.call(token, function.compute, operands)
    }
}
