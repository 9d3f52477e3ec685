//! The commands that measure: `compare`, `match`, `bench` and `doctor`.

use anyhow::Result;
use halation::io;
use halation::pixels::{Sample, Size};
use serde_json::{Value, json};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        compare_reports_and_gates,
        compare_saves_the_difference,
        match_finds_a_template_and_saves_its_map,
        match_runs_a_chain_over_a_folder_into_csv,
        bench_times_chains_and_drags,
        doctor_names_the_device,
        a_threshold_lists_every_match_and_a_cut_is_noted,
    ]
}

fn compare_reports_and_gates() -> Result<()> {
    let folder = Folder::new();
    for (name, width, code) in [("a.png", 20, 100.0), ("b.png", 20, 151.0), ("wide.png", 21, 0.0)] {
        folder.save(name, &image_from(Size::new(width, 12), 3, Sample::U8, |_, _, _| code / 255.0));
    }
    let report: Value = serde_json::from_str(&folder.run("compare a.png b.png --json", 0).stdout)?;
    assert_eq!([&report["max_abs"], &report["channels"][2]["mean_abs"]], [0.2, 0.2]);
    assert_says(
        &folder.run("compare a.png b.png --min-psnr 13 --max-abs 0.2", 0).stdout,
        &["psnr", "13.979400", "blue"],
    );
    for gate in ["--min-psnr 14", "--min-ssim 0.95", "--max-abs 0.19"] {
        assert_says(&folder.run(&format!("compare a.png b.png {gate}"), 1).stderr, &["misses"]);
    }
    folder.run("compare a.png a.png --min-psnr 1000", 0);
    assert_says(&folder.run("compare a.png wide.png", 1).stderr, &["20x12", "21x12"]);
    Ok(())
}

fn match_finds_a_template_and_saves_its_map() -> Result<()> {
    let (folder, image) = (Folder::new(), noise(Size::new(50, 40), 3, Sample::U8));
    folder.save("image.png", &image);
    let template = folder
        .save("template.tif", &image_from(Size::new(9, 8), 3, Sample::U8, |c, x, y| image.value(c, x + 31, y + 7)));
    for method in ["ccoeff", "ccorr", "sqdiff"] {
        let found: Value = serde_json::from_str(
            &folder.run(&format!("match image.png template.tif --method {method} --json"), 0).stdout,
        )?;
        assert_eq!(json!([found["matches"][0]["x"], found["matches"][0]["y"]]), json!([31, 7]), "{method}");
    }
    folder.run("match image.png template.tif -o map.tif --per-channel", 0);
    let map = io::open(&folder.path("map.tif"))?.image;
    assert_eq!((map.size(), map.channels(), map.sample()), (Size::new(42, 33), 3, Sample::F32));
    assert!((map.value(2, 31, 7) - 1.0).abs() < 1e-5);

    let before = std::fs::read(&template)?;
    folder.run("match image.png template.tif -o template.tif --overwrite", 2);
    assert_eq!(std::fs::read(&template)?, before);
    assert_says(&folder.run("match template.tif image.png", 1).stderr, &["50x40", "larger", "9x8"]);
    Ok(())
}

fn compare_saves_the_difference() -> Result<()> {
    let (folder, size) = (Folder::new(), Size::new(20, 12));
    folder.save("a.png", &image_from(size, 3, Sample::U8, |channel, x, _| (10 * channel + x) as f32 / 255.0));
    let reference = folder.save("b.png", &image_from(size, 1, Sample::U8, |_, _, _| 15.0 / 255.0));
    folder.run("compare a.png b.png --diff d.png --gain 2 --max-abs 0", 1);
    let expected =
        image_from(size, 3, Sample::U8, |channel, x, _| 2.0 * (10 * channel + x).abs_diff(15) as f32 / 255.0);
    assert_eq!(values(&folder.open("d.png")), values(&expected));
    assert_says(&folder.run("compare a.png b.png --diff d.png", 1).stderr, &["--overwrite"]);
    folder.run("compare a.png b.png --diff d.exr", 0);
    assert!((folder.open("d.exr").value(0, 0, 0) - 15.0 / 255.0).abs() < 1e-7);

    std::fs::hard_link(reference, folder.path("twin.png"))?;
    assert_says(&folder.run("compare a.png b.png --diff twin.png --overwrite", 2).stderr, &["never written over"]);
    Ok(())
}

fn match_runs_a_chain_over_a_folder_into_csv() -> Result<()> {
    let (folder, scene) = (Folder::new(), noise(Size::new(60, 40), 1, Sample::U8));
    let part = |size, left, top| image_from(size, 1, Sample::U8, |_, x, y| scene.value(0, x + left, y + top));
    folder.save(
        "set/mark.png",
        &image_from(Size::new(9, 8), 1, Sample::U8, |_, x, y| 1.0 - scene.value(0, x + 31, y + 7)),
    );
    for (name, left) in [("=1+1.png", 0), ("set/a,\"b\".png", 3), ("set/deep/ź.png", 10)] {
        folder.save(name, &part(Size::new(50, 40), left, 0));
    }
    folder.write("set/empty.png", "");
    let line = "match =1+1.png set set/mark.png -f invert --threshold 0.99";
    assert_says(&folder.run(&format!("{line} --csv found.csv"), 1).stderr, &["empty.png"]);
    let csv = std::fs::read_to_string(folder.path("found.csv"))?;
    let starts = [
        "\u{feff}file,rank,x,y,width,height,score",
        "\"./=1+1.png\",1,31,7,9,8,",
        "\"set/a,\"\"b\"\".png\",1,28,7,9,8,",
        "\"set/deep/ź.png\",1,21,7,9,8,",
    ];
    assert!(csv.lines().count() == 4 && csv.lines().zip(starts).all(|(row, start)| row.starts_with(start)), "{csv}");
    assert_eq!(folder.run(&format!("{line} --csv -"), 1).stdout, csv);

    let found: Value = serde_json::from_str(&folder.run(&format!("{line} --json"), 1).stdout)?;
    assert_eq!(json!([found["matches"][2]["file"], found["matches"][2]["x"]]), json!(["set/deep/ź.png", 21]));
    assert_says(&folder.run(&format!("{line} -o map.tif"), 2).stderr, &["one image"]);
    Ok(())
}

fn bench_times_chains_and_drags() -> Result<()> {
    let folder = Folder::new();
    folder.save("in.png", &noise(Size::new(50, 40), 3, Sample::U8));
    let report = |arguments: &str| {
        serde_json::from_str::<Value>(&folder.run(&format!("bench in.png {arguments} --device cpu --json"), 0).stdout)
    };
    let chain = report("-f median -f rescale:auto=true")?;
    assert!(chain["device"] == "cpu" && chain["median_ms"].is_f64(), "{chain}");
    assert_eq!(report("-f gaussian --drag 1:order_x")?["runs"], 3);
    assert_eq!(report("-f gaussian --drag 1:order_x --measures")?["runs"], 3);
    assert_says(&folder.run("bench in.png -f invert --drag 2:ev", 2).stderr, &["no step 2"]);
    Ok(())
}

fn doctor_names_the_device() -> Result<()> {
    assert_says(&Folder::new().run("doctor --device cpu", 0).stdout, &["threads", "CUDA", "Interop", "Device   CPU"]);
    Ok(())
}

fn a_threshold_lists_every_match_and_a_cut_is_noted() -> Result<()> {
    let (folder, mark) = (Folder::new(), noise(Size::new(8, 8), 1, Sample::U8));
    folder.save("mark.png", &mark);
    for (name, across, down) in [("few.png", 7, 3), ("many.png", 71, 71)] {
        folder.save(
            name,
            &image_from(Size::new(8 * across, 8 * down), 1, Sample::U8, |_, x, y| mark.value(0, x % 8, y % 8)),
        );
    }
    let cases = [
        ("few.png mark.png --threshold 0.99", 21, false),
        ("few.png mark.png --threshold 0.99 --count 21", 21, false),
        ("few.png mark.png --threshold 0.99 --count 20", 20, true),
        ("few.png mark.png", 10, true),
        ("many.png mark.png --threshold 0.99", 5000, true),
    ];
    for (line, rows, is_cut) in cases {
        let said = folder.run(&format!("match {line} --csv -"), 0);
        assert_eq!(
            (said.stdout.lines().count() - 1, said.stderr.contains("the list is cut")),
            (rows, is_cut),
            "{line}"
        );
    }
    Ok(())
}
