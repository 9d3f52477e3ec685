//! Crop, straighten, turns, the grey picker, scopes and clipping. The image is 600x400, at 100% in the middle.

use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Vec2, vec2};
use halation::filters::Value;
use halation::pixels::{Rect, Size};

use crate::editor::{Editor, FLAT, INVERTED, SCREEN, Sandbox};

crate::trials![
    a_crop_is_dragged_moved_and_undone,
    an_aspect_ratio_holds_through_drags_and_turns,
    an_unused_tool_leaves_no_step,
    a_drawn_line_becomes_level,
    turns_and_flips_join_and_cancel,
    a_corner_of_a_perspective_is_dragged,
    a_picked_grey_becomes_grey,
    clipping_is_marked_until_switched_off,
    scopes_follow_the_result_and_are_remembered,
    a_version_can_be_the_before,
    a_look_is_exported_as_a_cube,
    an_error_goes_once_something_works,
    a_whole_path_replaces_the_suggested_folder,
    an_unset_list_is_typed,
    the_middle_button_pans_under_a_tool,
    an_aspect_ratio_travels_to_other_shapes,
];

pub fn at(editor: &Editor, x: f32, y: f32) -> Pos2 {
    editor.rect("Image").center().floor() + vec2(x, y)
}

pub fn drag_between(editor: &mut Editor, from: [f32; 2], to: [f32; 2]) {
    editor.drag(at(editor, from[0], from[1]), at(editor, to[0], to[1]));
}

pub fn drag_handle(editor: &mut Editor, name: &str, by: Vec2) {
    let from = editor.rect(name).center();
    editor.drag(from, from + by);
}

pub fn open_with(pixel: impl Fn(u32, u32) -> [u8; 3]) -> Editor {
    let sandbox = Sandbox::new();
    Editor::open(&sandbox, &[sandbox.image("photo.png", [600, 400], pixel)])
}

fn kept(editor: &Editor) -> Rect {
    editor.chain().steps[0].settings.kept_area(Size::new(600, 400), 1.0).unwrap()
}

fn a_crop_is_dragged_moved_and_undone() {
    let mut editor = Editor::with_filters(&[]);
    editor.key(Key::C);
    drag_handle(&mut editor, "Crop top left", vec2(100.0, 50.0));
    drag_handle(&mut editor, "Crop right", vec2(-200.0, 30.0));
    assert_eq!(kept(&editor), Rect::new(100..400, 50..400));
    assert_eq!(editor.color_at(vec2(-280.0, 0.0)), FLAT, "what is cut away stays in view");
    drag_between(&mut editor, [0.0, 0.0], [300.0, -20.0]);
    assert_eq!(kept(&editor), Rect::new(300..600, 30..380));
    editor.ctrl(Key::Z);
    assert_eq!(kept(&editor), Rect::new(100..400, 50..400));
    editor.key(Key::Enter);
    assert!(editor.shows("300 × 350") && !editor.shows("Crop right"));
}

fn an_aspect_ratio_holds_through_drags_and_turns() {
    let mut editor = Editor::with_filters(&[]);
    editor.key(Key::C);
    editor.click("4:5");
    assert_eq!(kept(&editor), Rect::new(140..460, 0..400));
    drag_handle(&mut editor, "Crop bottom right", vec2(-160.0, -300.0));
    assert_eq!(kept(&editor), Rect::new(140..300, 0..200));
    editor.key(Key::X);
    assert_eq!(kept(&editor).size(), Size::new(250, 200));

    editor.ctrl(Key::CloseBracket);
    editor.key(Key::C);
    editor.click("4:5");
    editor.click("Done");
    assert!(editor.shows("200 × 250"), "a ratio is named as it looks after the turn");
}

fn an_unused_tool_leaves_no_step() {
    let mut editor = Editor::with_filters(&["invert"]);
    for key in [Key::C, Key::R, Key::W] {
        editor.key(key);
        assert_eq!(editor.filter_ids().len(), 2);
    }
    editor.key(Key::Escape);
    assert_eq!(editor.filter_ids(), ["invert"]);
    editor.key(Key::C);
    editor.ctrl(Key::Z);
    assert!(editor.filter_ids() == ["invert"] && !editor.shows("Done"));
}

fn a_drawn_line_becomes_level() {
    // The horizon falls by one in ten.
    let mut editor = open_with(|x, y| if 10 * y < 1700 + x { FLAT } else { INVERTED });
    editor.key(Key::H);
    editor.key(Key::R);
    drag_between(&mut editor, [-200.0, 20.0], [200.0, -20.0]);
    assert_eq!(editor.value("angle"), "5.71");
    for x in [-220.0, 220.0] {
        assert_eq!([-4.0, 4.0].map(|y| editor.color_at(vec2(x, y))), [FLAT, INVERTED]);
    }
    drag_between(&mut editor, [50.0, -100.0], [50.0, 100.0]);
    assert_eq!(editor.value("angle"), "5.71", "an upright line is already right");
}

fn turns_and_flips_join_and_cancel() {
    let mut editor = open_with(|x, y| if x < 300 && y < 200 { INVERTED } else { FLAT });
    let marked = |editor: &Editor| {
        let corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
        corners.iter().position(|&[x, y]| editor.color_at(50.0 * vec2(x as f32, y as f32)) == INVERTED).unwrap()
    };
    for (key, corner, steps) in [
        (Key::CloseBracket, 1, 1),
        (Key::CloseBracket, 2, 1),
        (Key::OpenBracket, 1, 1),
        (Key::OpenBracket, 0, 0),
        (Key::OpenBracket, 3, 1),
    ] {
        editor.ctrl(key);
        assert_eq!((marked(&editor), editor.filter_ids().len()), (corner, steps));
    }
    for (held, corner, steps) in [(Modifiers::NONE, 2, 2), (Modifiers::SHIFT, 1, 3), (Modifiers::SHIFT, 2, 2)] {
        editor.press(held, Key::H);
        assert_eq!((marked(&editor), editor.filter_ids().len()), (corner, steps));
    }
}

fn a_corner_of_a_perspective_is_dragged() {
    let mut editor = Editor::with_filters(&[]);
    editor.command("Correct perspective");
    drag_handle(&mut editor, "Top left corner", vec2(60.0, 100.0));
    assert_eq!(editor.value("corners"), "10 25 100 0 100 100 0 100");
}

fn a_picked_grey_becomes_grey() {
    let mut editor = open_with(|x, y| if x > 400 { [150 + 6 * ((x + y) % 2) as u8, 130, 100] } else { FLAT });
    editor.add_filter("exposure");
    editor.fill("EV value", "0.5");
    editor.add_filter("white_balance");
    editor.click("Pick a grey");
    // The second click sees the step's input, and not the grey that the first made.
    for _ in 0..2 {
        drag_between(&mut editor, [200.0, 0.0], [200.0, 0.0]);
        let [one, other] = [200.0, 201.0].map(|x| editor.color_at(vec2(x, 0.0)).map(i32::from));
        let sums = [0, 1, 2].map(|channel| one[channel] + other[channel]);
        assert!(sums.iter().all(|sum| (sum - sums[1]).abs() <= 2), "{one:?} {other:?}");
    }
}

fn clipping_is_marked_until_switched_off() {
    let mut editor = Editor::with_filters(&["exposure"]);
    editor.key(Key::J);
    assert_eq!(editor.color(), FLAT);
    editor.fill("EV value", "2");
    assert_eq!(editor.color(), [255, 0, 0]);
    editor.click("Clipping warnings");
    assert_eq!(editor.color()[2], 255);
}

fn scopes_follow_the_result_and_are_remembered() {
    let mut editor = open_with(|_, _| [51; 3]);
    editor.click("Waveform");
    let is_lit = |editor: &Editor, name: &str, height: f32| {
        let place = editor.rect(name).shrink(4.0).lerp_inside([0.5, 1.0 - height]);
        editor.texels_at(place).last().unwrap()[1] > 0
    };
    let levels = |editor: &Editor| [25.5, 102.5].map(|bin| is_lit(editor, "Waveform of the result", bin / 128.0));
    assert_eq!(levels(&editor), [true, false]);
    editor.add_filter("invert");
    assert_eq!(levels(&editor), [false, true]);
    editor.click("Vectorscope");
    let editor = editor.restart("photo.png");
    assert_eq!([0.5, 0.6].map(|height| is_lit(&editor, "Vectorscope of the result", height)), [true, false]);
}

fn a_version_can_be_the_before() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.key(Key::V);
    editor.enter("negative");
    editor.add_filter("black_and_white");
    let sides = |editor: &Editor| [-100.0, 100.0].map(|x| editor.color_at(vec2(x, 0.0)));
    let grey = editor.color();
    editor.click("Compare with version negative");
    assert_eq!(sides(&editor), [INVERTED, grey]);
    editor.click("Compare with version negative");
    assert_eq!(sides(&editor), [FLAT, grey]);
}

fn a_look_is_exported_as_a_cube() {
    let mut editor = Editor::with_filters(&["invert", "vignette"]);
    let path = editor.sandbox.path("look");
    let export = |editor: &mut Editor| {
        editor.command("Export the look");
        editor.enter(&path);
    };
    export(&mut editor);
    assert!(editor.shows("Step 2 (vignette)") && !path.with_extension("cube").exists());
    editor.click("Switch off Vignette");
    export(&mut editor);
    editor.add_filter("lut3d");
    editor.click("Choose File");
    editor.enter(path.with_extension("cube"));
    assert_eq!(editor.color(), FLAT);
}

fn an_error_goes_once_something_works() {
    let mut editor = Editor::with_filters(&["exposure"]);
    editor.fill("EV value", "99");
    assert!(editor.shows("must be from"));
    editor.fill("EV value", "1");
    assert!(!editor.shows("must be from"));
}

fn a_whole_path_replaces_the_suggested_folder() {
    let mut editor = Editor::with_filters(&[]);
    let other = editor.sandbox.flat("elsewhere/other.png", INVERTED);
    editor.ctrl(Key::L);
    other.to_str().unwrap().split_inclusive('/').for_each(|piece| editor.type_text(piece));
    editor.key(Key::Enter);
    assert_eq!(editor.color(), INVERTED);
}

fn an_unset_list_is_typed() {
    let mut editor = Editor::with_filters(&["lut3d"]);
    editor.click("More settings");
    editor.fill("Levels R", "0, 0.25 1");
    assert_eq!(editor.chain().steps[0].settings.get("levels_r"), Some(&Value::List(vec![0.0, 0.25, 1.0])));
}

fn the_middle_button_pans_under_a_tool() {
    let sandbox = Sandbox::new();
    let path = sandbox.image("wide.png", [2 * SCREEN.x as u32, 100], |x, _| [(x / 10) as u8; 3]);
    let mut editor = Editor::open(&sandbox, &[path]);
    editor.key(Key::Num1);
    editor.key(Key::R);
    let (from, before) = (at(&editor, 0.0, 0.0), editor.color_at(vec2(105.0, 0.0)));
    for (pos, pressed) in [(from, true), (from - vec2(100.0, 0.0), false)] {
        editor.hover_at(pos);
        editor.event(Event::PointerButton { pos, button: PointerButton::Middle, pressed, modifiers: Modifiers::NONE });
    }
    editor.settle();
    assert_eq!((editor.color_at(vec2(5.0, 0.0)), editor.value("angle").as_str()), (before, "0"));
}

fn an_aspect_ratio_travels_to_other_shapes() {
    let mut editor = Editor::with_filters(&[]);
    let on_portrait = |editor: &Editor| editor.chain().steps[0].settings.kept_area(Size::new(3024, 4032), 1.0).unwrap();
    editor.key(Key::C);
    editor.click("4:5");
    assert_eq!(on_portrait(&editor), Rect::new(0..3024, 126..3906));
    drag_handle(&mut editor, "Crop bottom right", vec2(-160.0, -300.0));
    assert_eq!(on_portrait(&editor).size(), Size::new(1512, 1890), "half as large as it could be, on either image");
    editor.key(Key::Enter);
    editor.fill("Aspect value", "3:2");
    assert_eq!(editor.value("aspect"), "1.5");
}
