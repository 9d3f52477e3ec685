//! Many files at once.

use std::sync::{Arc, Barrier, Once};

use anyhow::Result;
use halation::engine::{DeviceChoice, Engine};
use halation::export::{Action, Batch, Existing, Format, Job, NamePattern, Options, Outcome, Target};
use halation::io::FileCache;
use halation::pixels::{Sample, Size};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        five_hundred_mixed_files_are_cancelled_and_resumed,
        a_dry_run_lists_names_and_clashes_and_writes_nothing,
        names_follow_the_pattern,
        bad_patterns_name_their_cause,
        outputs_among_the_inputs_are_neither_read_nor_replaced,
        each_source_keeps_its_format_or_gets_the_nearest,
        an_image_larger_than_the_memory_bound_still_runs,
        an_item_can_have_a_chain_of_its_own,
        a_file_size_limit_fails_only_the_files_that_reach_it,
    ]
}

fn job(folder: &Folder, output: &str, pattern: &str) -> Job {
    Job {
        inputs: vec![folder.path("in")],
        target: Target::Folder { folder: folder.path(output), pattern: pattern.parse().unwrap() },
        chain: Default::default(),
        options: Options::default(),
        existing: Existing::Skip,
    }
}

fn engine() -> Result<Arc<Engine>> {
    Ok(Arc::new(Engine::new(DeviceChoice::Cpu, Arc::new(FileCache::default()))?))
}

fn with_images(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| drop(folder.save(format!("in/{name}"), &smooth(Size::new(24, 16), 3, Sample::U8))));
    folder
}

fn five_hundred_mixed_files_are_cancelled_and_resumed() -> Result<()> {
    let folder = with_images(&["a.jpg", "a.png", "Źdźbło 写真/ä b.v2.png"]);
    for n in 0..493 {
        let (extension, channels) = [("jpg", 3), ("png", 4), ("tif", 1), ("webp", 3)][n % 4];
        folder.save(
            format!("in/day {}/{n}.{extension}", n % 7),
            &smooth(Size::new(40 + n % 9, 30), channels, Sample::U8),
        );
    }
    folder.save("in/panorama.png", &smooth(Size::new(30000, 8), 3, Sample::U8));
    let cmyk = libjpeg_turbo_rs::compress(
        &[200; 16 * 16 * 4],
        16,
        16,
        libjpeg_turbo_rs::PixelFormat::Cmyk,
        90,
        libjpeg_turbo_rs::Subsampling::S444,
    )?;
    folder.write("in/cmyk.jpg", cmyk);
    folder.write("in/empty.png", "");
    folder.write("in/truncated.jpg", &encoded(&noise(Size::new(64, 64), 3, Sample::U8), Format::Jpeg)?[..3000]);
    folder.write("in/notes.txt", "not an image");
    let job = Job {
        chain: chain(&["median:radius=1", "resize:scale=0.5", "unsharp"]),
        options: Options { format: Some(Format::Jpeg), ..Options::default() },
        ..job(&folder, "in/out", "{name}-web")
    };

    // After the 250th file, every thread waits until the batch has been cancelled.
    let batch = Batch::plan(job.clone())?;
    assert_eq!((batch.items.len(), batch.ignored), (500, 1));
    let (finished, pause) = (std::sync::atomic::AtomicUsize::new(0), Once::new());
    let meeting = Arc::new(Barrier::new(2));
    let theirs = Arc::clone(&meeting);
    let mut running = batch.start(engine()?, move || {
        if finished.fetch_add(1, std::sync::atomic::Ordering::SeqCst) >= 249 {
            pause.call_once(|| {
                theirs.wait();
                theirs.wait();
            });
        }
    });
    meeting.wait();
    let halfway = running.status();
    running.cancel();
    meeting.wait();
    let first = running.wait();
    assert!(halfway.time_left.is_some() && (0.3..0.7).contains(&halfway.fraction), "{halfway:?}");
    assert!(first.is_finished() && first.written >= 248 && first.cancelled > 0, "{first:?}");
    let written = folder.list("in/out");
    assert_eq!(written.len(), first.written);
    written.iter().for_each(|name| drop(folder.open(format!("in/out/{name}"))));

    let mut running = Batch::plan(job)?.start(engine()?, || {});
    let second = running.wait();
    assert_eq!(
        (second.total, second.skipped, second.written, second.failed),
        (500, first.written, 498 - first.written, 2)
    );
    let failures = running
        .outcomes()
        .filter_map(|(_, outcome)| if let Outcome::Failed(reason) = outcome? { Some(reason) } else { None });
    for (reason, words) in failures.zip([["empty.png", "is empty"], ["truncated.jpg", "is truncated"]]) {
        assert_says(reason, &words);
    }
    assert_eq!(folder.list("in/out").len(), 498);
    assert_eq!(folder.open("in/out/panorama-web.jpg").size(), Size::new(15000, 4));
    Ok(())
}

fn a_dry_run_lists_names_and_clashes_and_writes_nothing() -> Result<()> {
    let folder = with_images(&["A.tif", "a.jpg", "a.png", "b.png", "sub/a.png", ".hidden/c.png"]);
    folder.write("out/b.jpg", "earlier");
    let said = folder.run("apply in -o out --format jpg --dry-run --skip-existing", 0);
    let expected = [
        "in/A.tif -> out/A-tif.jpg (renamed to avoid a clash)",
        "in/a.jpg -> out/a.jpg",
        "in/a.png -> out/a-png.jpg (renamed to avoid a clash)",
        "in/b.png -> out/b.jpg (exists, so skipped)",
        "in/sub/a.png -> out/sub/a.jpg",
    ];
    assert_eq!(said.stdout.lines().collect::<Vec<_>>(), expected);
    assert_says(&folder.run("apply in -o out --format jpg --dry-run", 1).stdout, &["out/b.jpg already exists"]);
    assert_eq!(folder.list("out"), ["b.jpg"]);
    Ok(())
}

fn names_follow_the_pattern() -> Result<()> {
    let folder = with_images(&["b.v2.png", "{n}.jpeg"]);
    folder.run("apply in -o out --name {N}_{folder}_{name}_{ext}", 0);
    assert_eq!(folder.list("out"), ["001_in_b.v2_png.png", "002_in_{n}_jpeg.jpeg"]);
    Ok(())
}

fn bad_patterns_name_their_cause() -> Result<()> {
    for (pattern, cause) in
        [("", "empty"), ("../{name}", "folder"), ("{nmae}", "nmae"), ("{name", "without"), ("{name}.jpg", "extension")]
    {
        assert_says(&failure(pattern.parse::<NamePattern>()), &[cause]);
    }
    assert_says(&failure(Batch::plan(job(&with_images(&["a.png"]), "in", "{n}"))), &["{name}", "told from inputs"]);
    Ok(())
}

fn outputs_among_the_inputs_are_neither_read_nor_replaced() -> Result<()> {
    let folder = with_images(&["a.png", "sub/b.png"]);
    for _ in 0..2 {
        folder.run("apply in -o in --name small-{name} --skip-existing -f resize:scale=0.5", 0);
        assert_eq!(folder.list("in"), ["a.png", "small-a.png", "sub/b.png", "sub/small-b.png"]);
    }
    let again = Batch::plan(Job { existing: Existing::Overwrite, ..job(&folder, "in", "small-{name}") })?;
    assert_eq!(again.items.len(), 2);
    assert!(
        again
            .items
            .iter()
            .all(|item| matches!(&item.action, Action::Refuse(reason) if reason.contains("may be a source")))
    );
    Ok(())
}

fn each_source_keeps_its_format_or_gets_the_nearest() -> Result<()> {
    let folder = with_images(&["a.JPEG", "b.webp"]);
    folder.write("in/c.pgm", b"P5 1 1 255\n\x80");
    folder.write("in/d.pfm", b"Pf 1 1 -1\n\0\0\0\x40");
    folder.run("apply in -o out", 0);
    assert_eq!(folder.list("out"), ["a.JPEG", "b.webp", "c.png", "d.tif"]);
    assert_eq!(values(&folder.open("out/d.tif")), [2.0]);
    Ok(())
}

fn an_image_larger_than_the_memory_bound_still_runs() -> Result<()> {
    let folder = with_images(&["a.png", "b.png", "c.png", "d.png"]);
    let batch = Batch { memory_bytes: 1, ..Batch::plan(job(&folder, "out", "{name}"))? };
    assert_eq!(batch.start(engine()?, || {}).wait().written, 4);
    Ok(())
}

fn an_item_can_have_a_chain_of_its_own() -> Result<()> {
    let folder = with_images(&["a.png", "b.png"]);
    let mut batch = Batch::plan(job(&folder, "out", "{name}"))?;
    batch.items[1].chain = Some(chain(&["resize:scale=0.5"]));
    batch.start(engine()?, || {}).wait();
    assert_eq!(["out/a.png", "out/b.png"].map(|name| folder.open(name).size().width), [24, 12]);
    Ok(())
}

/// A write fails part-way, as it does when the disk fills.
fn a_file_size_limit_fails_only_the_files_that_reach_it() -> Result<()> {
    let folder = with_images(&["small.png"]);
    folder.save("in/large.png", &noise(Size::new(300, 300), 3, Sample::U8));
    let mut shell = folder.program("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 100; exec \"$0\" --device cpu apply in -o out"]).arg(binary());
    assert_says(&exits(&mut shell, 1).stderr, &["large.png", "too large", "1 written, 1 failed"]);
    assert_eq!(folder.list("out"), ["small.png"]);
    Ok(())
}
