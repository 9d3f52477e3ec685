//! Halation: an image editor whose preview is the export.

pub mod chain;
pub mod cuda;
pub mod engine;
pub mod filters;
pub mod pixels;
