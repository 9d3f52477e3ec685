//! Operators and functions, made of instructions that both back ends have. A condition is 1 or 0.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, LOG10_2, PI, SQRT_2};

use crate::expr::{Float, Mask};

pub type Compute = fn(&[Float]) -> Float;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    Conditional,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
}

/// How tightly the operator binds, the loosest operator in its right operand, and what it computes.
pub fn infix(sign: &str) -> Option<(Precedence, Precedence, Compute)> {
    use Precedence::*;
    Some(match sign {
        "?" => (Conditional, Conditional, choose),
        "||" => (Or, And, |v| (v[0].equals(0.0) & v[1].equals(0.0)).select(0.0, 1.0)),
        "&&" => (And, Comparison, |v| (v[0].equals(0.0) | v[1].equals(0.0)).select(0.0, 1.0)),
        "<" => (Comparison, Sum, |v| truth(&v[0].lt(&v[1]))),
        "<=" => (Comparison, Sum, |v| truth(&v[0].le(&v[1]))),
        ">" => (Comparison, Sum, |v| truth(&v[1].lt(&v[0]))),
        ">=" => (Comparison, Sum, |v| truth(&v[1].le(&v[0]))),
        "==" => (Comparison, Sum, |v| truth(&v[0].equals(&v[1]))),
        "!=" => (Comparison, Sum, |v| v[0].equals(&v[1]).select(0.0, 1.0)),
        "+" => (Sum, Product, |v| &v[0] + &v[1]),
        "-" => (Sum, Product, |v| &v[0] - &v[1]),
        "*" => (Product, Power, |v| &v[0] * &v[1]),
        "/" => (Product, Power, |v| quotient(&v[0], &v[1])),
        "%" => (Product, Power, modulo),
        "^" => (Power, Power, power),
        _ => return None,
    })
}

/// The loosest operator in the operand, and what is computed.
pub fn prefix(sign: &str) -> Option<(Precedence, Compute)> {
    let not: Compute = |v| truth(&v[0].equals(0.0));
    Some(match sign {
        "-" => (Precedence::Power, |v| &v[0] * -1.0),
        "+" => (Precedence::Power, |v| v[0].clone()),
        "!" => (Precedence::Power, not),
        "not" => (Precedence::Comparison, not),
        _ => return None,
    })
}

pub struct Function {
    pub name: &'static str,
    /// The fewest and the most.
    pub operands: [usize; 2],
    pub compute: Compute,
}

const fn function(name: &'static str, operands: usize, compute: Compute) -> Function {
    Function { name, operands: [operands; 2], compute }
}

pub const NAMED: &[Function] = &[
    function("abs", 1, |v| v[0].abs()),
    function("sign", 1, |v| v[0].lt(0.0).select(-1.0, is_positive(&v[0]).select(1.0, &v[0]))),
    function("floor", 1, |v| v[0].floor()),
    function("ceil", 1, |v| Float::from(0.0) - (&v[0] * -1.0).floor()),
    function("round", 1, |v| v[0].round()),
    function("fract", 1, |v| v[0].fraction()),
    function("mod", 2, modulo),
    Function { name: "min", operands: [2, 8], compute: |v| v[1..].iter().fold(v[0].clone(), |a, b| a.min(b)) },
    Function { name: "max", operands: [2, 8], compute: |v| v[1..].iter().fold(v[0].clone(), |a, b| a.max(b)) },
    function("clamp", 3, |v| v[0].clamp(&v[1], &v[2])),
    function("mix", 3, |v| v[0].lerp(&v[1], &v[2])),
    function("step", 2, |v| truth(&v[0].le(&v[1]))),
    function("smoothstep", 3, |v| {
        let way = v[0].equals(&v[1]).select(truth(&v[0].le(&v[2])), (&v[2] - &v[0]) / (&v[1] - &v[0]));
        way.smoothstep(0.0, 1.0)
    }),
    function("if", 3, choose),
    function("isnan", 1, |v| is_number(&v[0]).select(0.0, 1.0)),
    function("sqrt", 1, |v| root(&v[0])),
    function("hypot", 2, |v| root(&v[0].mul_add(&v[0], &v[1] * &v[1]))),
    function("pow", 2, power),
    function("exp", 1, |v| exp2(&(&v[0] * LOG2_E))),
    function("exp2", 1, |v| exp2(&v[0])),
    function("log", 1, |v| log2(&v[0]) * LN_2),
    function("log2", 1, |v| log2(&v[0])),
    function("log10", 1, |v| log2(&v[0]) * LOG10_2),
    function("sin", 1, |v| sine(&v[0], 0.0)),
    function("cos", 1, |v| sine(&v[0], 0.5)),
    function("tan", 1, |v| sine(&v[0], 0.0) / sine(&v[0], 0.5)),
    function("asin", 1, |v| angle(&v[0], &other_side(&v[0]))),
    function("acos", 1, |v| angle(&other_side(&v[0]), &v[0])),
    function("atan", 1, |v| angle(&v[0], &1.0.into())),
    function("atan2", 2, |v| angle(&v[0], &v[1])),
    function("tanh", 1, |v| (Float::from(2.0) / (exp2(&(&v[0] * (2.0 * LOG2_E))) + 1.0)).complement()),
];

fn truth(mask: &Mask) -> Float {
    mask.select(1.0, 0.0)
}

fn is_number(value: &Float) -> Mask {
    value.equals(value)
}

fn is_positive(value: &Float) -> Mask {
    Float::from(0.0).lt(value)
}

fn is_whole(value: &Float) -> Mask {
    value.floor().equals(value)
}

fn choose(v: &[Float]) -> Float {
    v[0].equals(0.0).select(&v[2], &v[1])
}

/// A GPU's quotients and roots may be a bit off, which `floor(x / 3)` would show. One Newton step mends that.
fn refined(rough: &Float, correction: Float) -> Float {
    let better = rough + correction;
    is_number(&better).select(better, rough)
}

fn quotient(dividend: &Float, divisor: &Float) -> Float {
    let rough = dividend / divisor;
    divisor.equals(0.0).select(0.0, refined(&rough, rough.mul_add(divisor * -1.0, dividend) / divisor))
}

fn root(value: &Float) -> Float {
    let rough = value.sqrt();
    refined(&rough, rough.mul_add(&rough * -1.0, value) / (&rough + &rough))
}

/// Has the divisor's sign.
fn modulo(v: &[Float]) -> Float {
    let rest = quotient(&v[0], &v[1]).floor().mul_add(&v[1] * -1.0, &v[0]);
    (&rest * &v[1]).lt(0.0).select(&rest + &v[1], &rest)
}

fn exp2(value: &Float) -> Float {
    is_number(value).select(value.lt(-126.0).select(0.0, value.exp2()), value)
}

fn log2(value: &Float) -> Float {
    let outside = value.equals(0.0).select(f32::NEG_INFINITY, value.lt(0.0).select(f32::NAN, value));
    (is_positive(value) & value.le(f32::MAX)).select(value.log2(), outside)
}

/// 1 for an even number, and -1 for an odd one.
fn alternating(whole: &Float) -> Float {
    (whole * 0.5).fraction().mul_add(-4.0, 1.0)
}

/// Squares are exact, and so are small powers of whole numbers.
fn power(v: &[Float]) -> Float {
    let [base, exponent] = [&v[0], &v[1]];
    let size = exp2(&(log2(&base.abs()) * exponent));
    let size = (is_whole(base) & is_whole(exponent) & is_positive(exponent)).select(size.round(), &size);
    let signed = base.lt(0.0).select(&size * is_whole(exponent).select(alternating(exponent), f32::NAN), &size);
    exponent.equals(2.0).select(base * base, exponent.equals(0.0).select(1.0, signed))
}

/// `x * (c0 + c1 x^2 + c2 x^4 + ...)`
fn odd_series(x: &Float, coefficients: &[f32]) -> Float {
    let (square, (&last, others)) = (x * x, coefficients.split_last().expect("a series has terms"));
    x * others.iter().rev().fold(Float::from(last), |sum, &coefficient| sum.mul_add(&square, coefficient))
}

/// The sine of `angle + lead * pi`.
fn sine(angle: &Float, lead: f32) -> Float {
    const PI_REST: f32 = (std::f64::consts::PI - PI as f64) as f32;
    const TAYLOR: [f32; 7] =
        [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0, 1.0 / 6_227_020_800.0];
    let half_turns = angle.mul_add(FRAC_1_PI, lead).round();
    let taken = &half_turns - lead;
    let rest = taken.mul_add(-PI_REST, taken.mul_add(-PI, angle));
    odd_series(&rest.clamp(-2.0, 2.0), &TAYLOR).clamp(-1.0, 1.0) * alternating(&half_turns)
}

/// Of a right triangle whose hypotenuse is 1.
fn other_side(side: &Float) -> Float {
    (side.complement() * (side + 1.0)).sqrt()
}

fn angle(y: &Float, x: &Float) -> Float {
    let taylor: [f32; 8] = std::array::from_fn(|term| (-1_f32).powi(term as i32) / (2 * term + 1) as f32);
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = run.lt(&rise);
    let slope = is_steep.select(&run, &rise).divide_or_zero(&is_steep.select(&rise, &run));
    // The series converges quickly up to an eighth of a half turn.
    let is_near = slope.le(SQRT_2 - 1.0);
    let small = is_near.select(&slope, (&slope - 1.0) / (&slope + 1.0));
    let octant = odd_series(&small, &taylor) + is_near.select(0.0, FRAC_PI_4);
    let quadrant = is_steep.select(Float::from(FRAC_PI_2) - &octant, &octant);
    let half = x.lt(0.0).select(Float::from(PI) - &quadrant, &quadrant);
    y.lt(0.0).select(&half * -1.0, &half)
}
