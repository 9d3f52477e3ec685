//! The filters: each a parameter table, and a function from its values to a plan.

mod blend;
mod filter;
mod formula;
mod hue;
mod local;
mod mask;
mod neighbourhood;
mod param;
pub mod pchip;
mod role;
mod settings;
mod tone;
mod value;
mod visible;

use anyhow::{Context as _, Result};

pub use blend::Blend;
pub use filter::{Context, Files, Filter, Group};
pub use formula::{Formula, Mistake};
pub use mask::{Mask, Part, Shape, Stroke, Strokes};
pub use param::{Kind, Number, Param};
pub use role::Role;
pub use settings::{Parameterised, Settings};
pub use tone::{CHROMA, LUMA, extremes};
pub use value::Value;

mod catalogue;
pub use catalogue::ALL;

pub fn find(id: &str) -> Result<&'static Filter> {
    let found = ALL.iter().copied().find(|filter| filter.id.eq_ignore_ascii_case(id.trim()));
    found.with_context(|| format!("there is no filter `{id}`; `halation filters` lists them"))
}
