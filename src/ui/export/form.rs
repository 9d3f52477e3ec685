//! The settings that a single export and a batch share.

use eframe::egui::{Align, Layout, Ui, vec2};

use crate::export::{ByteSize, Format, MetadataPolicy, Options, Profile, Subsampling};
use crate::filters::{Number, Param};
use crate::pixels::{Sample, Size};
use crate::ui::action::{Action, Actions};
use crate::ui::controls::{Edit, number, slider};
use crate::ui::{theme, widgets};

const LABEL_WIDTH: f32 = 104.0;
const USUAL_LONG_EDGE: usize = 2048;
const USUAL_FILE_SIZE: ByteSize = ByteSize(500_000);

/// A line of a form: a label, and a control that takes the rest of the width.
pub fn line<R>(ui: &mut Ui, label: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let contents = |ui: &mut Ui| {
        let size = vec2(LABEL_WIDTH, theme::ROW);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.weak(label);
        });
        control(ui)
    };
    ui.push_id(label, |ui| ui.horizontal(contents).inner).inner
}

/// A line with a drop-down list. Returns whether the choice changed.
pub fn list<T: PartialEq, Text: Into<String>>(
    ui: &mut Ui,
    label: &str,
    chosen: &mut T,
    options: impl IntoIterator<Item = (T, Text)>,
) -> bool {
    let options = options.into_iter().map(|(option, text)| (option, text.into()));
    line(ui, label, |ui| widgets::choice(ui, label, ui.available_width(), chosen, options))
}

pub fn formats() -> impl Iterator<Item = (Option<Format>, &'static str)> {
    Format::ALL.into_iter().map(|format| (Some(format), format.name()))
}

/// Shows what applies to `options.format`, or everything if it is `None`.
pub fn show(ui: &mut Ui, options: &mut Options, may_have_alpha: bool, actions: &mut Actions) {
    let format = options.format;
    let any = |test: fn(Format) -> bool| format.is_none_or(test);

    let depths = format.map_or(&[][..], Format::depths);
    options.depth = options.depth.filter(|depth| depths.contains(depth));
    if depths.len() > 1 {
        let named = depths.iter().map(|&depth| {
            (Some(depth), format!("{}-bit{}", depth.bits(), if depth == Sample::F32 { " float" } else { "" }))
        });
        list(ui, "Depth", &mut options.depth, [(None, "As the source".to_owned())].into_iter().chain(named));
    }
    if any(|format| format == Format::WebP) {
        line(ui, "WebP", |ui| ui.checkbox(&mut options.lossless, "Lossless"));
    }
    if format.is_none_or(|format| options.is_lossy(format)) {
        let label = if options.max_bytes.is_some() { "Quality, at most" } else { "Quality" };
        line(ui, label, |ui| quality(ui, &mut options.quality, actions));
        line(ui, "File size", |ui| file_size(ui, options, actions));
    } else if options.max_bytes.take().is_some() {
        options.quality = Options::default().quality;
    }
    if any(|format| matches!(format, Format::Jpeg | Format::Avif)) {
        list(ui, "Subsampling", &mut options.subsampling, Subsampling::ALL.map(|each| (each, each.name())));
    }
    line(ui, "Size", |ui| size(ui, &mut options.long_edge, actions));
    let profiles = [(Profile::Keep, "Keep, and embed its profile"), (Profile::Srgb, "Convert to sRGB")];
    list(ui, "Colour space", &mut options.profile, profiles);
    let policies = [
        (MetadataPolicy::Keep, "Keep all"),
        (MetadataPolicy::NoGps, "Keep all but GPS"),
        (MetadataPolicy::Strip, "Strip"),
    ];
    list(ui, "Metadata", &mut options.metadata, policies);
    if may_have_alpha && any(|format| !format.has_alpha()) {
        line(ui, "Background", |ui| {
            ui.color_edit_button_srgb(&mut options.background).accessible_name("Background");
            ui.label(widgets::caption("Replaces transparency in JPEG"));
        });
    }
}

fn quality(ui: &mut Ui, quality: &mut u8, actions: &mut Actions) {
    let default = Options::default().quality;
    let range = Number::range(1.0, 100.0).whole().default(default.into());
    let value = f64::from(*quality);
    if let Some(typed) = typed(ui, "Quality value", Param::number("quality", range, ""), value, actions) {
        *quality = typed as u8;
    }
    match slider::show(ui, "Quality", &range, Some(value)) {
        Some(Edit::Set(crate::filters::Value::Number(dragged))) => *quality = dragged as u8,
        Some(_) => *quality = default,
        None => {}
    }
}

fn file_size(ui: &mut Ui, options: &mut Options, actions: &mut Actions) {
    let mut is_limited = options.max_bytes.is_some();
    if ui
        .checkbox(&mut is_limited, "Limit the file size")
        .on_hover_text("Finds the highest quality that fits")
        .changed()
    {
        options.max_bytes = is_limited.then_some(USUAL_FILE_SIZE);
        options.quality = if is_limited { 100 } else { Options::default().quality };
    }
    let Some(ByteSize(bytes)) = &mut options.max_bytes else { return };
    let param = Param::number("file size", Number::range(0.1, 1e6).logarithmic().unit("kB"), "");
    if let Some(typed) = typed(ui, "Largest file size", param, *bytes as f64 / 1e3, actions) {
        *bytes = (typed * 1e3).round() as u64;
    }
}

fn size(ui: &mut Ui, long_edge: &mut Option<usize>, actions: &mut Actions) {
    let mut shrinks = long_edge.is_some();
    if ui.checkbox(&mut shrinks, "Limit the long edge").changed() {
        *long_edge = shrinks.then_some(USUAL_LONG_EDGE);
    }
    let Some(pixels) = long_edge else { return };
    let param = Param::number("long edge", Number::pixels(1.0, Size::MAX_SIDE as f64), "");
    if let Some(typed) = typed(ui, "Long edge", param, *pixels as f64, actions) {
        *pixels = typed as usize;
    }
}

fn typed(ui: &mut Ui, name: &str, param: Param, value: f64, actions: &mut Actions) -> Option<f64> {
    ui.spacing_mut().interact_size.x = 2.0 * theme::ROW;
    number::field(ui, name, &param, Some(value))?.map_err(|error| actions.push(Action::Fail(error))).ok()
}
