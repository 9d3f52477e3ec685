//! Adding, ordering and switching steps, and undoing it all.

use eframe::egui::{Key, Modifiers, Rect, vec2};
use halation::filters;

use crate::editor::{Editor, FLAT, INVERTED, SCREEN};

crate::trials![
    a_step_is_switched_off_and_removed,
    a_header_drag_reorders_and_undoes,
    one_drag_is_one_undo_step,
    the_picker_tries_a_filter_without_adding_it,
    an_error_shows_on_its_step,
    every_filter_fits_the_panel,
    the_picker_knows_synonyms_options_and_spellings,
    a_card_shows_only_what_its_choice_uses,
    a_new_card_asks_for_its_file,
    help_lists_second_keys_and_those_of_tools,
];

fn a_step_is_switched_off_and_removed() {
    let mut editor = Editor::with_filters(&["invert"]);
    assert_eq!(editor.color(), INVERTED);
    editor.click("Switch off Invert");
    assert_eq!(editor.color(), FLAT);
    editor.click("Switch on Invert");
    assert_eq!(editor.color(), INVERTED);
    editor.click("Remove Invert");
    assert_eq!((editor.filter_ids(), editor.color()), (vec![], FLAT));
}

fn a_header_drag_reorders_and_undoes() {
    let mut editor = Editor::with_filters(&["exposure", "invert"]);
    let [first, second] = ["Step 1: Exposure", "Step 2: Invert"].map(|name| editor.rect(name).left_center());
    editor.drag(second + vec2(40.0, 0.0), first + vec2(40.0, 0.0));
    assert_eq!(editor.filter_ids(), ["invert", "exposure"]);
    editor.ctrl(Key::Z);
    assert_eq!(editor.filter_ids(), ["exposure", "invert"]);
    editor.ctrl(Key::Y);
    assert_eq!(editor.filter_ids(), ["invert", "exposure"]);
}

fn one_drag_is_one_undo_step() {
    let mut editor = Editor::with_filters(&["exposure"]);
    let (start, knob) = (editor.value("ev"), editor.rect("EV").center());
    editor.drag(knob, knob + vec2(30.0, 0.0));
    let (first, brighter) = (editor.value("ev"), editor.color());
    assert!(brighter[1] > FLAT[1]);
    editor.drag(knob + vec2(30.0, 0.0), knob + vec2(60.0, 0.0));
    assert!(editor.color()[1] > brighter[1]);

    editor.ctrl(Key::Z);
    assert_eq!((editor.value("ev"), editor.color()), (first.clone(), brighter));
    editor.ctrl(Key::Z);
    assert_eq!(editor.value("ev"), start);
    editor.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(editor.value("ev"), first);
    editor.click("Reset Exposure");
    assert_eq!(editor.value("ev"), start);
}

fn the_picker_tries_a_filter_without_adding_it() {
    let mut editor = Editor::with_filters(&[]);
    editor.click("Add filter");
    editor.type_text("inv");
    assert_eq!((editor.filter_ids(), editor.color()), (vec![], INVERTED));
    editor.key(Key::Escape);
    assert_eq!((editor.filter_ids(), editor.color()), (vec![], FLAT));

    editor.key(Key::Slash);
    editor.type_text("no such filter");
    assert!(editor.shows("Nothing matches"));
}

fn an_error_shows_on_its_step() {
    let mut editor = Editor::with_filters(&["invert", "lut3d"]);
    editor.click("Choose File");
    let moved = editor.sandbox.path("moved.cube");
    editor.enter(&moved);
    let message = egui_kittest::kittest::Queryable::get_by_label_contains(&*editor, "moved.cube: No such file").rect();
    let header = editor.rect(&format!("Step 2: {}", filters::find("lut3d").unwrap().name));
    assert!(message.top() >= header.bottom() && message.bottom() <= editor.rect("Choose File").top());
    assert_eq!(editor.color(), INVERTED, "the steps before it still show");
}

fn every_filter_fits_the_panel() {
    let mut editor = Editor::with_filters(&[]);
    let canvas = editor.rect("Image");
    for filter in filters::ALL {
        editor.add_filter(filter.id);
        assert_eq!(editor.filter_ids(), [filter.id]);
        if editor.shows("More settings") {
            editor.click("More settings");
        }
        assert_eq!(editor.rect("Image"), canvas, "{} widens the panel", filter.id);
        let sideways = Rect::from_x_y_ranges(0.0..=SCREEN.x, f32::MIN..=f32::MAX);
        assert_eq!(crate::shell::controls_outside(&editor, sideways), [""; 0], "in {}", filter.id);
        editor.ctrl(Key::Z);
    }
}

fn the_picker_knows_synonyms_options_and_spellings() {
    let mut editor = Editor::with_filters(&[]);
    let cases = [
        ("opening", "morphology"),
        ("otsu", "threshold"),
        ("monochrome", "black_and_white"),
        ("grayscale", "black_and_white"),
        ("flat", "combine"),
        ("lanczos", "resize"),
        ("erode", "minimum"),
        ("binarize", "threshold"),
        ("color grading", "color_grading"),
    ];
    for (typed, id) in cases {
        editor.add_filter(typed);
        assert_eq!(editor.filter_ids(), [id], "{typed}");
        editor.ctrl(Key::Z);
    }
    editor.key(Key::Slash);
    editor.type_text("denoise");
    for id in ["median", "bilateral", "guided", "non_local_means"] {
        assert!(editor.shows(filters::find(id).unwrap().name), "{id}");
    }
}

fn a_card_shows_only_what_its_choice_uses() {
    let mut editor = Editor::with_filters(&["threshold"]);
    for (method, shown) in [("Adaptive", [false, true, true]), ("Otsu", [false; 3]), ("Fixed", [true, false, false])] {
        editor.choose("Method", method);
        assert_eq!(["Level value", "Radius value", "Offset value"].map(|name| editor.shows(name)), shown, "{method}");
    }
}

fn a_new_card_asks_for_its_file() {
    let editor = Editor::with_filters(&["invert", "combine"]);
    for words in ["Choose a file, and this filter runs", "Stopped before step 2 · Combine with image", "Halvings value"]
    {
        assert!(editor.shows(words), "{words}");
    }
}

fn help_lists_second_keys_and_those_of_tools() {
    let mut editor = Editor::with_filters(&[]);
    editor.key(Key::F1);
    assert!(editor.shows("Ctrl+Y") && editor.shows("Erase with the brush") && editor.shows("Swap a crop"));
    assert!(editor.rect("Close").bottom() < SCREEN.y);
}
