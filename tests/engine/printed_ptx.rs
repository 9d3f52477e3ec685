//! Every filter's printed kernels assemble. `PTXAS` names NVIDIA's assembler, which needs no GPU.

use std::collections::HashMap;
use std::process::Command;

use fastrand::Rng;
use halation::cuda::ptx::{MapKernel, Sink};
use halation::engine::DeviceChoice;
use halation::filters::{self, Context};
use halation::pixels::{ColorSpace, Sample};
use halation::plan::{self, Measure, Method, Node, Op, Picture};
use libtest_mimic::Trial;

use crate::registry::random_step;
use crate::support::{Lab, varied_image};

pub fn trials() -> Vec<Trial> {
    let test = || {
        assemble(&printed_kernels());
        Ok(())
    };
    vec![Trial::test("printed_ptx::assembles", test).with_ignored_flag(std::env::var_os("PTXAS").is_none())]
}

fn printed_kernels() -> Vec<String> {
    let (lab, mut random) = (Lab::new(DeviceChoice::Cpu.into(), Default::default()), Rng::with_seed(41));
    let context = Context { scale: 1.0, files: &*lab.shelf, survey: &|survey| Ok(survey.guess()) };
    let (mut roots, mut measures) = (Vec::new(), Vec::new());
    for case in 4..16 {
        let image = varied_image(&mut random, case, [60, 60]);
        let (source, sample) = (Picture::new(&image), Sample::ALL[case / 3 % 3]);
        for filter in filters::ALL {
            let step = random_step(&mut random, filter, &image, &lab, true);
            roots.extend(
                (filter.lower)(&source, &step.settings, &context)
                    .iter()
                    .flat_map(|output| output.stored_as(sample).nodes()),
            );
        }
        roots.extend(source.converted_to(&ColorSpace::linear()).unwrap().flattened([9, 8, 7]).unwrap().nodes());
        roots.push(
            plan::score_map(
                &source.color,
                &image.color,
                [Method::Ccoeff, Method::Ccorr, Method::Sqdiff][case % 3],
                false,
            )
            .unwrap(),
        );
        measures.extend([
            Measure::range(&source.color),
            Measure::errors(&source.color, &source.color.stored_as(sample)).unwrap(),
        ]);
        measures.extend(Measure::ssim(&source.color, &source.color, 0.5, 1.0));
    }
    let nodes = Node::ancestry(&roots, &|_| false);
    let stored = nodes.iter().filter_map(|node| match node.op() {
        Op::Map(formula) => Some(MapKernel { program: &formula.program, sink: Sink::Store(node.sample()) }),
        _ => None,
    });
    let reduced = measures
        .iter()
        .map(Measure::reduction)
        .map(|reduction| MapKernel { program: reduction.program, sink: Sink::Reduce(reduction.reduces) });
    let distinct: HashMap<_, _> = stored.chain(reduced).map(|kernel| (kernel.key(), kernel)).collect();
    distinct.into_values().map(MapKernel::print).collect()
}

fn assemble(kernels: &[String]) {
    assert!(kernels.len() > filters::ALL.len());
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("map.ptx"), folder.path().join("map.cubin"));
    for (kernel, gpu) in kernels.iter().zip(["sm_60", "sm_90"].into_iter().cycle()) {
        std::fs::write(&source, kernel).unwrap();
        let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap());
        let output = ptxas
            .args(["--warning-as-error", "--gpu-name", gpu, "--output-file"])
            .args([&binary, &source])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}\n{kernel}", String::from_utf8_lossy(&output.stderr));
    }
}
