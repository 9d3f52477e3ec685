use super::prelude::*;
use crate::filters::Role;
use crate::plan::Taps;

const TAPS: Kind = Kind::List { default: &[1.0] };

pub static FILTER: Filter = Filter {
    id: "convolve",
    name: "Convolve",
    group: Group::Detail,
    summary: "Convolves with your own taps: out(x) is the sum of k[i] x in(x + anchor - i). Taps of one sign that add up to about 1 also blur alpha.",
    params: &[
        Param::new("row", TAPS, "Taps along x.").role(Role::Arithmetic).replaced_by(&["kernel"]),
        Param::new("column", TAPS, "Taps along y.").replaced_by(&["kernel"]),
        Param::new("kernel", Kind::Grid, "A 2D kernel in place of `row` and `column`, with `;` between its rows."),
        Param::flag("normalize", false, "Divide the taps by their sum."),
        ANCHOR_X,
        ANCHOR_Y,
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let (row, column) = (settings.list("row"), settings.list("column"));
    let grid = if let Some(Value::Grid(rows)) = settings.get("kernel") { Some(rows) } else { None };
    let size = grid.map_or(Size::new(row.len(), column.len()), |rows| Size::new(rows[0].len(), rows.len()));
    let anchor = settings.anchor(size)?;
    let window =
        scaled_window(size, [size.width - 1 - anchor[0], size.height - 1 - anchor[1]], settings.border(), context);

    // The window runs the other way. In a draft, taps that fall on one pixel add up.
    let place = |axis: usize, tap: usize| {
        (((anchor[axis] as f64 - tap as f64) * context.scale).round() as i64 - window.offset[axis]) as usize
    };
    let gather = |length: usize, taps: &mut dyn Iterator<Item = (usize, f64)>| {
        let mut placed = vec![0.0; length];
        taps.for_each(|(index, tap)| placed[index] += tap as f32);
        placed.into()
    };
    let line = |axis: usize, length: usize, taps: &[f64]| {
        gather(length, &mut taps.iter().enumerate().map(|(index, &tap)| (place(axis, index), tap)))
    };
    let (taps, factors) = match grid {
        None => (
            Taps::Separable { row: line(0, window.size.width, row), column: line(1, window.size.height, column) },
            vec![row.to_vec(), column.to_vec()],
        ),
        Some(rows) => {
            let all = rows.concat();
            let index = |tap: usize| place(1, tap / size.width) * window.size.width + place(0, tap % size.width);
            (
                Taps::Full(gather(
                    window.size.area(),
                    &mut all.iter().enumerate().map(|(tap, &weight)| (index(tap), weight)),
                )),
                vec![all],
            )
        }
    };

    let total = |measure: fn(f64) -> f64| {
        factors.iter().map(|taps| taps.iter().copied().map(measure).sum::<f64>()).product::<f64>()
    };
    let (sum, magnitude) = (total(|tap| tap), total(f64::abs));
    ensure!(
        !settings.flag("normalize") || sum.abs() > 1e-9 * magnitude,
        "the taps add up to 0, so `normalize` cannot divide by their sum"
    );
    let gain = if settings.flag("normalize") { 1.0 / sum } else { 1.0 };
    let convolve = |node: &Node, gain: f64| node.convolved(window, taps.clone(), Finish::NONE.scaled(gain));
    // Typed taps such as .33 .33 .33 add up to 1 only roughly.
    let is_blur = window.size.area() > 1 && magnitude < 1.0001 * sum.abs() && (sum * gain - 1.0).abs() < 0.025;
    let output = if is_blur && input.transparency().is_some() {
        let blurred = input.averaged(false, |node| convolve(node, 1.0 / sum));
        blurred.with_color(blurred.color.with_finish(&input.color, Finish::NONE.scaled(sum * gain)))
    } else {
        input.with_color(convolve(&input.color, gain))
    };
    settings.crop_if_valid(output, window)
}
