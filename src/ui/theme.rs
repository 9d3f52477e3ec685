//! The one set of colours, spacing and type. Greys are neutral, so that they tint no judgement of the image.

use std::sync::Arc;

use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Shadow, Stroke,
    Style, TextStyle, Theme, Visuals, style::ScrollStyle, vec2,
};

pub const CANVAS: Color32 = Color32::from_gray(0x18);
pub const PANEL: Color32 = Color32::from_gray(0x22);
pub const CARD: Color32 = Color32::from_gray(0x2b);
/// Text fields and plots, which sink into their panel.
pub const WELL: Color32 = Color32::from_gray(0x1b);
pub const CONTROL: Color32 = Color32::from_gray(0x39);
pub const HOVER: Color32 = Color32::from_gray(0x46);
pub const LINE: Color32 = Color32::from_gray(0x33);
pub const CHECKER: [Color32; 2] = [Color32::from_gray(0x58), Color32::from_gray(0x78)];
/// Behind dialogs, and behind text that lies on the image.
pub const SHADE: Color32 = Color32::from_black_alpha(0x98);

pub const TEXT_STRONG: Color32 = Color32::from_gray(0xf4);
pub const TEXT: Color32 = Color32::from_gray(0xd4);
pub const TEXT_WEAK: Color32 = Color32::from_gray(0x9c);
pub const TEXT_FAINT: Color32 = Color32::from_gray(0x6c);

pub const ACCENT: Color32 = Color32::from_rgb(0xff, 0x93, 0x52);
pub const ACCENT_WASH: Color32 = Color32::from_rgb(0x54, 0x3a, 0x2a);
pub const ON_ACCENT: Color32 = Color32::from_rgb(0x24, 0x10, 0x04);
pub const GOOD: Color32 = Color32::from_rgb(0x7c, 0xcf, 0x8a);
pub const WARNING: Color32 = Color32::from_rgb(0xf2, 0xc1, 0x5a);
pub const WARNING_WASH: Color32 = Color32::from_rgb(0x40, 0x36, 0x1e);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x86, 0x7c);

/// Red, green and blue as lines.
pub const CHANNELS: [Color32; 3] =
    [Color32::from_rgb(0xf2, 0x6b, 0x63), Color32::from_rgb(0x6c, 0xcb, 0x7a), Color32::from_rgb(0x6a, 0x9f, 0xf8)];
/// Red, green and blue as areas, which add up to grey where they overlap.
pub const CHANNEL_AREAS: [Color32; 3] = [
    Color32::from_rgb_additive(0x6c, 0x0e, 0x08),
    Color32::from_rgb_additive(0x06, 0x4e, 0x0c),
    Color32::from_rgb_additive(0x06, 0x1c, 0x64),
];

pub const GAP_SMALL: f32 = 4.0;
pub const GAP: f32 = 8.0;
pub const GAP_LARGE: f32 = 12.0;
pub const GAP_HUGE: f32 = 20.0;
pub const GUTTER: Margin = Margin { right: 8, ..Margin::ZERO };
pub const ROW: f32 = 24.0;
pub const ROW_LARGE: f32 = 28.0;
pub const RADIUS: CornerRadius = CornerRadius::same(5);
pub const RADIUS_LARGE: CornerRadius = CornerRadius::same(8);
pub const ICON_SIZE: f32 = 15.0;

pub fn body() -> FontId {
    FontId::proportional(13.0)
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

pub fn strong() -> FontId {
    semibold(13.0)
}

pub fn heading() -> FontId {
    semibold(16.0)
}

pub fn title() -> FontId {
    semibold(28.0)
}

pub fn icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("icons".into()))
}

fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("semibold".into()))
}

pub fn panel(horizontal: f32, vertical: f32) -> Frame {
    Frame::new().fill(PANEL).inner_margin(vec2(horizontal, vertical))
}

/// A panel whose contents make its right margin with `GUTTER`, so that a scroll bar can run in it.
pub fn scrolling_panel(margin: f32) -> Frame {
    let margin = margin as i8;
    Frame::new().fill(PANEL).inner_margin(Margin { right: margin - GUTTER.right, ..Margin::same(margin) })
}

pub fn card() -> Frame {
    Frame::new().fill(CARD).corner_radius(RADIUS_LARGE).inner_margin(vec2(GAP, GAP_SMALL))
}

/// Dialogs, lists and messages that float over the window.
pub fn floating(margin: f32) -> Frame {
    Frame::new().fill(CARD).stroke((1.0, HOVER)).corner_radius(RADIUS_LARGE).shadow(SHADOW).inner_margin(margin)
}

const SHADOW: Shadow = Shadow { offset: [0, 6], blur: 20, spread: 0, color: Color32::from_black_alpha(0x70) };

pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    ctx.set_theme(Theme::Dark);
    ctx.all_styles_mut(restyle);
    // Plus and minus zoom the image, not the controls.
    ctx.options_mut(|options| options.zoom_with_keyboard = false);
}

/// Other scripts come from the system's fonts, as they are needed.
fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    let faces: [(&str, FontId, &'static [u8]); 3] = [
        ("Inter", body(), include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        ("Inter SemiBold", strong(), include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        ("Lucide", icons(ICON_SIZE), lucide_icons::LUCIDE_FONT_BYTES),
    ];
    for (name, font, bytes) in faces {
        let mut face = FontData::from_static(bytes);
        // The icons sit higher on their line than the letters do.
        face.tweak.y_offset_factor = if name == "Lucide" { 0.05 } else { 0.0 };
        fonts.font_data.insert(name.into(), Arc::new(face));
        fonts.families.insert(font.family, [vec![name.to_owned()], fallbacks.clone()].concat());
    }
    fonts
}

fn restyle(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Small, small()),
        (TextStyle::Heading, heading()),
    ]);
    style.interaction.selectable_labels = false;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP_SMALL);
    spacing.button_padding = vec2(GAP, 3.0);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.menu_margin = Margin::same(6);
    spacing.icon_width = 16.0;
    spacing.icon_spacing = 6.0;
    spacing.tooltip_width = 320.0;
    spacing.combo_height = 320.0;
    spacing.scroll = ScrollStyle { bar_width: 6.0, dormant_handle_opacity: 0.3, ..ScrollStyle::floating() };

    style.visuals = Visuals::dark();
    let visuals = &mut style.visuals;
    visuals.panel_fill = PANEL;
    visuals.window_fill = CARD;
    visuals.window_stroke = Stroke::new(1.0, HOVER);
    visuals.menu_corner_radius = RADIUS_LARGE;
    visuals.popup_shadow = SHADOW;
    visuals.extreme_bg_color = WELL;
    visuals.weak_text_color = Some(TEXT_WEAK);
    visuals.selection.bg_fill = ACCENT_WASH;
    visuals.selection.stroke = Stroke::new(1.0, ACCENT);
    visuals.text_cursor.stroke = Stroke::new(1.5, ACCENT);
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill, text) in [
        (&mut widgets.noninteractive, PANEL, TEXT),
        (&mut widgets.inactive, CONTROL, TEXT),
        (&mut widgets.hovered, HOVER, TEXT_STRONG),
        (&mut widgets.active, HOVER, TEXT_STRONG),
        (&mut widgets.open, HOVER, TEXT_STRONG),
    ] {
        (widget.bg_fill, widget.weak_bg_fill) = (fill, fill);
        (widget.bg_stroke, widget.fg_stroke) = (Stroke::NONE, Stroke::new(1.5, text));
        (widget.corner_radius, widget.expansion) = (RADIUS, 0.0);
    }
    widgets.inactive.bg_fill = HOVER;
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, LINE);
}
