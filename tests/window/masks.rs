//! Opacity, blend modes and masks. The image is 600x400, at 100% in the middle.

use eframe::egui::{Key, Modifiers, vec2};

use crate::editor::{Editor, FLAT, INVERTED};
use crate::tools::{at, drag_between, drag_handle, open_with};

crate::trials![
    opacity_and_a_mode_change_the_picture,
    a_linear_gradient_is_drawn_and_moved,
    a_radial_gradient_is_stretched_and_turned,
    a_stroke_is_painted_erased_and_undone,
    ranges_are_picked_from_the_image,
    the_overlay_shows_the_mask,
    a_new_mask_starts_in_view_and_stays_on_its_subject,
];

fn masked(mut editor: Editor, shape: &str) -> Editor {
    editor.add_filter("invert");
    editor.click("Blend and mask Invert");
    editor.click(&format!("Add a {shape}"));
    editor
}

fn inverted_at<const N: usize>(editor: &Editor, places: [[f32; 2]; N]) -> [bool; N] {
    places.map(|place| match editor.color_at(place.into()) {
        INVERTED => true,
        FLAT => false,
        other => panic!("{other:?} at {place:?}"),
    })
}

fn opacity_and_a_mode_change_the_picture() {
    let mut editor = Editor::with_filters(&["invert"]);
    assert!(!editor.shows("Opacity value"));
    editor.click("Blend and mask Invert");
    editor.fill("Opacity value", "20");
    assert_eq!(editor.color(), [87, 111, 135]);
    editor.choose("Blend", "Darken");
    let editor = editor.restart("photo.png");
    assert!(editor.color() == [60, 100, 135] && editor.shows("Opacity value"));
}

fn a_linear_gradient_is_drawn_and_moved() {
    let mut editor = masked(Editor::with_filters(&[]), "linear gradient");
    let places = [[-200.0, -150.0], [100.0, -150.0], [-200.0, 150.0]];
    assert_eq!(inverted_at(&editor, places), [true, true, false]);
    drag_between(&mut editor, [-100.0, 100.0], [-50.0, 100.0]);
    assert_eq!(inverted_at(&editor, places), [true, false, true]);
    drag_handle(&mut editor, "Gradient middle", vec2(250.0, 0.0));
    assert_eq!(inverted_at(&editor, places), [true; 3]);
    editor.ctrl(Key::Z);
    editor.click("Invert mask");
    assert_eq!(inverted_at(&editor, places), [false, true, false]);
    editor.click("Remove mask part 1");
    assert!(editor.chain().steps[0].blend.is_plain() && !editor.shows("Done"));
}

fn a_radial_gradient_is_stretched_and_turned() {
    let mut editor = masked(Editor::with_filters(&[]), "radial gradient");
    drag_between(&mut editor, [-100.0, -100.0], [-60.0, -100.0]);
    drag_handle(&mut editor, "Ellipse centre", vec2(100.0, 100.0));
    let places = [[0.0, 0.0], [60.0, 60.0], [60.0, -60.0]];
    assert_eq!(inverted_at(&editor, places), [true, false, false]);
    drag_handle(&mut editor, "Ellipse right", vec2(110.0, 150.0));
    assert_eq!(inverted_at(&editor, places), [true, true, false]);
}

fn a_stroke_is_painted_erased_and_undone() {
    let mut editor = masked(Editor::with_filters(&[]), "brush");
    editor.key(Key::O);
    let places = [[-100.0, 0.0], [0.0, 0.0], [0.0, 30.0], [200.0, 100.0]];
    drag_between(&mut editor, [-150.0, 0.0], [150.0, 0.0]);
    assert_eq!(inverted_at(&editor, places), [true, true, false, false]);
    editor.drag_holding(Modifiers::ALT, at(&editor, 0.0, -50.0), at(&editor, 0.0, 50.0));
    drag_between(&mut editor, [200.0, 100.0], [200.0, 100.0]);
    assert_eq!(inverted_at(&editor, places), [true, false, false, true]);
    editor.ctrl(Key::Z);
    editor.ctrl(Key::Z);
    assert_eq!(inverted_at(&editor, places), [true, true, false, false]);
    (0..6).for_each(|_| editor.key(Key::CloseBracket));
    drag_between(&mut editor, [0.0, 0.0], [0.0, 0.0]);
    assert_eq!(inverted_at(&editor.restart("photo.png"), places), [true, true, true, false]);
}

fn ranges_are_picked_from_the_image() {
    let bands = [[200, 30, 30], [230, 230, 60], [0, 0, 60]];
    for shape in ["colour range", "luminance range"] {
        let mut editor = masked(open_with(|x, _| bands[x as usize / 200]), shape);
        editor.key(Key::O);
        let changed = |editor: &Editor| {
            [0, 1, 2].map(|band| editor.color_at(vec2(200.0 * band as f32 - 200.0, 0.0)) != bands[band])
        };
        drag_between(&mut editor, [0.0, 0.0], [0.0, 0.0]);
        assert_eq!(changed(&editor), [false, true, false], "{shape}");
        editor.drag_holding(Modifiers::SHIFT, at(&editor, -200.0, 0.0), at(&editor, -200.0, 0.0));
        assert_eq!(changed(&editor), [true, true, false], "{shape}");
    }
}

fn the_overlay_shows_the_mask() {
    let mut editor = masked(Editor::with_filters(&[]), "radial gradient");
    editor.key(Key::Escape);
    editor.key(Key::O);
    assert!(editor.color()[0] > INVERTED[0] && editor.color()[1] < INVERTED[1]);
    assert_eq!(inverted_at(&editor, [[250.0, 0.0]]), [false]);
    editor.click("Done");
    assert_eq!(editor.color(), INVERTED);
}

fn a_new_mask_starts_in_view_and_stays_on_its_subject() {
    let mut editor = Editor::with_filters(&["crop"]);
    editor.fill("Left value", "50");
    editor.click("Step 1: Crop");
    let mut editor = masked(editor, "radial gradient");
    assert!(editor.color() == INVERTED && editor.rect("Ellipse centre").contains(at(&editor, 0.0, 0.0)));
    editor.click("Switch off Crop");
    assert_eq!(inverted_at(&editor, [[0.0, 0.0], [150.0, 0.0]]), [false, true]);
    assert!(editor.rect("Ellipse centre").contains(at(&editor, 150.0, 0.0)));
}
