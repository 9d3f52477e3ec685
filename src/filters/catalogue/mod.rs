//! One file a filter.

use super::Filter;

/// What a filter's file needs.
mod prelude {
    pub use anyhow::{Context as _, Result, ensure};

    pub use crate::expr::{Float, Table};
    pub use crate::filters::hue::Hsv;
    pub use crate::filters::local::*;
    pub use crate::filters::neighbourhood::*;
    pub use crate::filters::tone::*;
    pub use crate::filters::{Context, Filter, Group, Kind, Number, Param, Settings, Value};
    pub use crate::pixels::{Rect, Size, Transform};
    pub use crate::plan::{Finish, Node, Picture, Reduce, Window, light};
}

mod bilateral;
mod black_and_white;
mod bloom;
mod box_blur;
mod brightness_contrast;
mod channel_mixer;
mod clahe;
mod clarity;
mod color_grading;
mod combine;
mod convolve;
mod crop;
mod curves;
mod dehaze;
mod edges;
mod emphasize;
mod exposure;
mod filmic;
mod flip;
mod formula;
mod gaussian;
mod gradient_map;
mod grain;
mod guided;
mod highlights_shadows;
mod hsl_mixer;
mod hue_saturation;
mod invert;
mod levels;
mod lut3d;
mod median;
mod morphology;
mod motion_blur;
mod non_local_means;
mod pad;
mod palette;
mod perspective;
mod posterize;
mod rescale;
mod resize;
mod rotate;
mod sharpen;
mod shift;
mod straighten;
mod threshold;
mod transpose;
mod unsharp;
mod vibrance;
mod vignette;
mod white_balance;

pub static ALL: &[&Filter] = &[
    &exposure::FILTER,
    &brightness_contrast::FILTER,
    &highlights_shadows::FILTER,
    &levels::FILTER,
    &curves::FILTER,
    &clarity::FILTER,
    &dehaze::FILTER,
    &clahe::FILTER,
    &filmic::FILTER,
    &invert::FILTER,
    &white_balance::FILTER,
    &vibrance::FILTER,
    &hue_saturation::FILTER,
    &hsl_mixer::FILTER,
    &color_grading::FILTER,
    &channel_mixer::FILTER,
    &black_and_white::FILTER,
    &gradient_map::FILTER,
    &lut3d::FILTER,
    &palette::FILTER,
    &gaussian::FILTER,
    &box_blur::FILTER,
    &motion_blur::FILTER,
    &median::FILTER,
    &unsharp::FILTER,
    &emphasize::FILTER,
    &sharpen::FILTER,
    &non_local_means::FILTER,
    &bilateral::FILTER,
    &guided::FILTER,
    &edges::FILTER,
    &threshold::FILTER,
    &posterize::FILTER,
    &convolve::FILTER,
    &vignette::FILTER,
    &grain::FILTER,
    &bloom::FILTER,
    &crop::FILTER,
    &straighten::FILTER,
    &rotate::FILTER,
    &flip::FILTER,
    &perspective::FILTER,
    &resize::FILTER,
    &shift::FILTER,
    &pad::FILTER,
    &transpose::FILTER,
    &morphology::MAXIMUM,
    &morphology::MINIMUM,
    &morphology::FILTER,
    &combine::FILTER,
    &rescale::FILTER,
    &formula::FILTER,
];
