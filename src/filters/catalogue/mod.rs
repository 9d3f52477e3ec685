//! One file a filter.

use super::Filter;

/// What a filter's file needs.
mod prelude {
    pub use anyhow::{Context as _, Result, ensure};

    pub use crate::expr::{Float, Table};
    pub use crate::filters::neighbourhood::*;
    pub use crate::filters::{Context, Filter, Group, Kind, Number, Param, Settings, Value};
    pub use crate::pixels::{Affine, Rect, Size};
    pub use crate::plan::{Finish, Node, Picture, Reduce, Window, light};
}

mod box_blur;
mod combine;
mod convolve;
mod curves;
mod emphasize;
mod exposure;
mod gaussian;
mod hue_saturation;
mod invert;
mod lut3d;
mod median;
mod morphology;
mod pad;
mod palette;
mod rescale;
mod resize;
mod sharpen;
mod shift;
mod transpose;
mod unsharp;

pub static ALL: &[&Filter] = &[
    &exposure::FILTER,
    &curves::FILTER,
    &invert::FILTER,
    &hue_saturation::FILTER,
    &lut3d::FILTER,
    &palette::FILTER,
    &gaussian::FILTER,
    &box_blur::FILTER,
    &median::FILTER,
    &unsharp::FILTER,
    &emphasize::FILTER,
    &sharpen::FILTER,
    &convolve::FILTER,
    &resize::FILTER,
    &shift::FILTER,
    &pad::FILTER,
    &transpose::FILTER,
    &morphology::MAXIMUM,
    &morphology::MINIMUM,
    &morphology::FILTER,
    &combine::FILTER,
    &rescale::FILTER,
];
