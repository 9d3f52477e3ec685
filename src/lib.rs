//! Halation: an image editor whose preview is the export.

pub mod chain;
pub mod cli;
pub mod cpu;
pub mod cuda;
pub mod engine;
pub mod export;
pub mod expr;
pub mod filters;
pub mod io;
pub mod pixels;
pub mod plan;
pub mod recent;
pub mod store;
pub mod ui;
