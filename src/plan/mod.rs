//! A plan is a graph of primitives. Filters build it, and a back end runs it region by region.

mod backend;
mod border;
mod gaussian;
mod guided;
pub mod light;
mod map;
mod matching;
mod measure;
#[cfg(test)]
mod network;
mod node;
mod op;
mod picture;
mod recursion;
mod resample;
mod similar;
mod statistics;
mod survey;

pub use backend::{Backend, DeviceError, Job, Reduction, Region, Stage};
pub use border::Border;
pub use gaussian::{Gaussian, GaussianMethod};
pub use guided::Guided;
pub use map::Formula;
pub use matching::{Method, Template, score_map};
pub use measure::{Errors, Measure};
pub use node::{Key, Node, key_of};
pub use op::{Finish, MOMENT_SIDE, Op, Reduce, Tap, Taps, Window};
pub use picture::{Alpha, Picture};
pub use recursion::Recursion;
pub use resample::{Axis, Kernel, Weights};
pub use similar::Similar;
pub use statistics::{Surveyor, finite_range, histograms, spread};
pub use survey::{Bins, Survey};
