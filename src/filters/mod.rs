//! The filters: each a parameter table, and a function from its values to a plan.

mod filter;
mod formula;
mod hue;
mod local;
mod neighbourhood;
mod param;
pub mod pchip;
mod settings;
mod statistics;
mod tone;
mod value;

use anyhow::{Context as _, Result};

pub use filter::{Context, Files, Filter, Group};
pub use formula::{Formula, Mistake};
pub use param::{Kind, Number, Param};
pub use settings::Settings;
pub use value::Value;

mod catalogue;
pub use catalogue::ALL;

pub fn find(id: &str) -> Result<&'static Filter> {
    let found = ALL.iter().copied().find(|filter| filter.id.eq_ignore_ascii_case(id.trim()));
    found.with_context(|| format!("there is no filter `{id}`; `halation filters` lists them"))
}
