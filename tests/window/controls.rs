//! The control for each kind of parameter.

use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, pos2, vec2};

use crate::editor::{Editor, FLAT, INVERTED};

crate::trials![
    numbers_are_typed_with_a_point_or_a_comma,
    a_number_out_of_range_is_refused_with_its_range,
    a_double_click_resets_in_one_step,
    shift_drags_finely,
    arrow_keys_and_screen_readers_move_a_slider,
    radii_are_logarithmic,
    the_wheel_changes_no_value,
    an_unset_number_is_set_and_cleared,
    choices_and_flags_hide_until_they_are_set,
    curve_points_are_added_moved_and_removed,
    each_curve_has_its_tab,
    a_kernel_grid_is_edited_and_grown,
    a_tap_list_grows_around_its_middle,
    a_colour_list_maps_the_image,
    a_file_is_chosen_by_its_path,
    a_mistake_in_a_formula_keeps_the_last_good_picture,
];

fn number(editor: &Editor, name: &str) -> f64 {
    editor.value(name).parse().unwrap()
}

fn numbers_are_typed_with_a_point_or_a_comma() {
    let mut editor = Editor::with_filters(&["exposure"]);
    for (typed, value) in [("1,25", "1.25"), ("-0.5", "-0.5"), ("0.123456789", "0.123456789")] {
        editor.fill("EV value", typed);
        assert_eq!(editor.value("ev"), value);
    }
    editor.click("EV value");
    editor.key(Key::Enter);
    assert_eq!(editor.value("ev"), "0.123456789", "looking at a value does not round it");
}

fn a_number_out_of_range_is_refused_with_its_range() {
    let mut editor = Editor::with_filters(&["gaussian"]);
    let start = editor.value("sigma");
    editor.fill("Sigma value", "9000");
    assert!(editor.shows("must be from 0.1 to 500, not 9000"));
    editor.fill("Sigma value", "wide");
    assert!(editor.shows("“wide” is not a number"));
    assert_eq!(editor.value("sigma"), start);
}

fn a_double_click_resets_in_one_step() {
    let mut editor = Editor::with_filters(&["exposure"]);
    let start = editor.value("ev");
    editor.fill("EV value", "2");
    let far_from_the_knob = editor.rect("EV").left_center() + vec2(30.0, 0.0);
    editor.double_click(far_from_the_knob);
    assert_eq!(editor.value("ev"), start);
    editor.ctrl(Key::Z);
    assert_eq!(editor.value("ev"), "2");
}

fn shift_drags_finely() {
    let mut editor = Editor::with_filters(&["exposure"]);
    let knob = editor.rect("EV").center();
    let [coarse, fine] = [Modifiers::NONE, Modifiers::SHIFT].map(|held| {
        editor.fill("EV value", "0");
        editor.drag_holding(held, knob, knob + vec2(100.0, 0.0));
        number(&editor, "ev")
    });
    assert_eq!((coarse / fine).round(), 10.0);
}

fn arrow_keys_and_screen_readers_move_a_slider() {
    let mut editor = Editor::with_filters(&["exposure"]);
    editor.control("EV").set_value_accesskit(1.5);
    editor.control("EV").focus();
    editor.settle();
    [Key::ArrowRight, Key::ArrowRight, Key::ArrowRight, Key::ArrowLeft].into_iter().for_each(|key| editor.key(key));
    assert_eq!(editor.value("ev"), "1.52");
}

fn radii_are_logarithmic() {
    let mut editor = Editor::with_filters(&["gaussian"]);
    let track = editor.rect("Sigma");
    let [least, most, middle] = [track.left() + 2.0, track.right() - 2.0, track.center().x].map(|x| {
        let spot = pos2(x, track.center().y);
        editor.drag(spot, spot);
        number(&editor, "sigma")
    });
    assert_eq!((10.0 * middle / (least * most).sqrt()).round(), 10.0, "{least}, {middle}, {most}");
}

fn the_wheel_changes_no_value() {
    let mut editor = Editor::with_filters(&["curves", "gaussian", "unsharp", "exposure"]);
    let (chain, slider) = (editor.chain().clone(), editor.rect("EV"));
    editor.hover_at(slider.center());
    let (unit, delta, phase) = (MouseWheelUnit::Line, vec2(0.0, 2.0), TouchPhase::Move);
    editor.event(Event::MouseWheel { unit, delta, phase, source: MouseWheelSource::Wheel, modifiers: Modifiers::NONE });
    editor.settle();
    assert!(editor.rect("EV").top() > slider.top(), "the panel scrolls");
    assert_eq!(*editor.chain(), chain);
}

fn an_unset_number_is_set_and_cleared() {
    let mut editor = Editor::with_filters(&["resize"]);
    assert_eq!(editor.value("width"), "");
    editor.fill("Width value", "300");
    assert!(editor.shows("600 × 400 → 300 × 200"));
    editor.click("Clear Width");
    assert_eq!(editor.value("width"), "");
}

fn choices_and_flags_hide_until_they_are_set() {
    let mut editor = Editor::with_filters(&["gaussian"]);
    assert!(!editor.shows("Border"));
    editor.click("More settings");
    editor.choose("Border", "Mirror");
    editor.click("Linear");
    editor.click("Fewer settings");
    assert_eq!([editor.value("border"), editor.value("linear")], ["mirror", "true"]);
    assert!(editor.shows("Border"));
}

fn curve_points_are_added_moved_and_removed() {
    let mut editor = Editor::with_filters(&["curves"]);
    let middle = editor.rect("RGB curve").center();
    let raised = middle - vec2(0.0, 40.0);
    editor.drag(middle, raised);
    assert!(editor.value("rgb").starts_with("0 0 0.5 0.7"), "{}", editor.value("rgb"));
    assert!(editor.color()[1] > FLAT[1]);

    editor.fill("Output of the point", "0,25");
    assert_eq!(editor.value("rgb"), "0 0 0.5 0.25 1 1");
    editor.ctrl(Key::Z);
    editor.double_click(raised);
    assert_eq!((editor.value("rgb").as_str(), editor.color()), ("0 0 1 1", FLAT));
}

fn each_curve_has_its_tab() {
    let mut editor = Editor::with_filters(&["curves"]);
    editor.click("Blue");
    let plot = editor.rect("Blue curve");
    editor.drag(plot.center(), plot.center() + vec2(0.0, 40.0));
    let [red, green, blue] = editor.color();
    assert!([red, green] == FLAT[..2] && blue < FLAT[2]);
    editor.click("Reset this curve");
    assert_eq!(editor.color(), FLAT);
}

fn a_kernel_grid_is_edited_and_grown() {
    let mut editor = Editor::with_filters(&["convolve"]);
    editor.click("Set Kernel");
    editor.fill("Kernel row 1, column 3", "0,5");
    assert_eq!((editor.value("kernel").as_str(), editor.color()), ("0 0 0.5; 0 1 0; 0 0 0", [90, 150, 210]));
    editor.click("Kernel: add a column");
    editor.click("Kernel: remove a row");
    assert_eq!(editor.value("kernel"), "0 0 0 0.5; 0 0 1 0");
    editor.click("Clear Kernel");
    assert_eq!(editor.color(), FLAT);
}

fn a_tap_list_grows_around_its_middle() {
    let mut editor = Editor::with_filters(&["convolve"]);
    editor.click("Row: add a tap");
    editor.click("Row: add a tap");
    assert_eq!(editor.value("row"), "0 1 0");
    editor.fill("Row 1", "-0.5");
    assert_eq!((editor.value("row").as_str(), editor.color()), ("-0.5 1 0", [30, 50, 70]));
}

fn a_colour_list_maps_the_image() {
    let mut editor = Editor::with_filters(&["palette"]);
    editor.click("Set Colours");
    editor.click("Colours: add a colour");
    assert_eq!(editor.value("colors"), "000000 ffffff ffffff");
    editor.click("Colours: remove a colour");
    editor.click("Colours: remove a colour");
    assert_eq!(editor.color(), [0; 3]);
}

fn a_file_is_chosen_by_its_path() {
    let mut editor = Editor::with_filters(&["lut3d"]);
    let path = editor.sandbox.path("negative.cube");
    std::fs::write(&path, "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n").unwrap();
    editor.click("Choose File");
    editor.enter(&path);
    assert_eq!(editor.color(), INVERTED);
}

fn a_mistake_in_a_formula_keeps_the_last_good_picture() {
    let mut editor = Editor::with_filters(&["formula"]);
    editor.click("Formula text");
    editor.ctrl(Key::A);
    editor.type_text("1 - v");
    assert_eq!(editor.color(), INVERTED);
    editor.type_text(" * q");
    assert!(editor.shows("Column 9: “q” is not one of"));
    assert_eq!((editor.value("expr").as_str(), editor.color()), ("1 - v", INVERTED));
    editor.key(Key::Backspace);
    editor.type_text("0");
    assert!(!editor.shows("Column"));
    assert_eq!(editor.color(), [255; 3]);
}
