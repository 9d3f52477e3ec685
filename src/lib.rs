//! Halation: an image editor whose preview is the export.

pub mod chain;
pub mod cli;
pub mod cuda;
pub mod engine;
pub mod export;
pub mod filters;
pub mod io;
pub mod pixels;
