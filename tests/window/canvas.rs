//! Zoom, pan, and before against after.

use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, Vec2, vec2};

use crate::editor::{Editor, FLAT, INVERTED, Sandbox};

crate::trials![
    holding_a_key_shows_before,
    the_split_moves_without_a_request,
    both_sides_share_zoom_and_pan,
    the_wheel_zooms_at_the_pointer,
    a_drag_pans_by_as_many_pixels,
    transparency_shows_a_checkerboard,
    panoramas_open_and_zoom,
];

/// Red and green count up in eights of a pixel, so that a colour tells where in the image it is.
fn with_map() -> Editor {
    let sandbox = Sandbox::new();
    Editor::open(&sandbox, &[sandbox.image("map.png", [2040, 2040], |x, y| [(x / 8) as u8, (y / 8) as u8, 0])])
}

fn scroll(editor: &mut Editor, points: f32) {
    let (unit, delta, phase) = (MouseWheelUnit::Point, vec2(0.0, points), TouchPhase::Move);
    editor.event(Event::MouseWheel { unit, delta, phase, source: MouseWheelSource::Wheel, modifiers: Modifiers::NONE });
    editor.settle();
}

fn holding_a_key_shows_before() {
    let mut editor = Editor::with_filters(&["invert"]);
    for key in [Key::Backslash, Key::B] {
        editor.key_down(key);
        editor.settle();
        assert_eq!(editor.color(), FLAT);
        editor.key_up(key);
        editor.settle();
        assert_eq!(editor.color(), INVERTED);
    }
}

fn the_split_moves_without_a_request() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.key(Key::S);
    let colors = |editor: &Editor| [-50.0, 50.0, 150.0].map(|x| editor.color_at(vec2(x, 0.0)));
    assert_eq!(colors(&editor), [FLAT, INVERTED, INVERTED]);

    let (requests, grip) = (editor.state().requests_sent(), editor.rect("Split position").center());
    editor.drag(grip, grip + vec2(100.0, 0.0));
    assert_eq!(colors(&editor), [FLAT, FLAT, INVERTED]);
    assert_eq!(editor.state().requests_sent(), requests);
}

fn both_sides_share_zoom_and_pan() {
    let mut editor = with_map();
    editor.add_filter("invert");
    editor.key(Key::Y);
    editor.key(Key::Num1);
    let canvas = editor.rect("Image");
    editor.drag(canvas.center() + vec2(100.0, 0.0), canvas.center() + vec2(180.0, 40.0));
    let [before, after] = [-0.25, 0.25].map(|side| editor.color_at(vec2((side * canvas.width()).trunc(), 0.0)));
    assert_eq!(before, [(1020 - 80) / 8, (1020 - 40) / 8, 0].map(|code| code as u8));
    assert_eq!(after, before.map(|code| 255 - code));
}

fn the_wheel_zooms_at_the_pointer() {
    let mut editor = with_map();
    editor.key(Key::Num1);
    let offset = vec2(200.0, -120.0);
    let (subject, middle) = (editor.color_at(offset), editor.color());
    let pointer = editor.rect("Image").center() + offset;
    editor.hover_at(pointer);
    scroll(&mut editor, 280.0);
    assert!(editor.shows("400%"));
    assert_eq!(editor.color_at(offset), subject);
    assert_ne!(editor.color(), middle);

    scroll(&mut editor, -2000.0);
    assert_eq!(editor.color(), middle, "zooming out ends at fit");
}

fn a_drag_pans_by_as_many_pixels() {
    let mut editor = with_map();
    let middle = editor.rect("Image").center();
    editor.double_click(middle);
    let (subject, by) = (editor.color(), vec2(-160.0, 96.0));
    editor.drag(middle, middle + by);
    assert_eq!(editor.color_at(by), subject);
    editor.key(Key::F);
    assert_eq!(editor.color(), [127, 127, 0]);
}

fn transparency_shows_a_checkerboard() {
    let sandbox = Sandbox::new();
    image::RgbaImage::from_pixel(200, 200, image::Rgba([200, 0, 0, 51])).save(sandbox.path("glass.png")).unwrap();
    let editor = Editor::open(&sandbox, &[sandbox.path("glass.png")]);
    let middle = editor.rect("Image").center().floor() + Vec2::splat(0.5);
    let [here, beside] = [0.0, 8.0].map(|x| editor.texels_at(middle + vec2(x, 0.0)));
    assert_ne!(here[0], beside[0]);
    assert_eq!(here[1], [40, 0, 0, 51]);
    assert_eq!(editor.texels_at(middle + vec2(150.0, 0.0)), [[0; 4]], "there is none around the image");
}

fn panoramas_open_and_zoom() {
    for size in [[30000, 8], [8, 30000]] {
        let sandbox = Sandbox::new();
        let mut editor = Editor::open(&sandbox, &[sandbox.image("long.png", size, |_, _| FLAT)]);
        editor.key(Key::Num1);
        editor.key(Key::Plus);
        assert!(editor.shows("200%"));
        assert_eq!(editor.color(), FLAT);
    }
}
