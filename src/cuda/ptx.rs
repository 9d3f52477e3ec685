//! Prints a per-pixel program as PTX, for the driver to compile.
//!
//! The kernel's one parameter is a list of 32-bit words: the width, height, left and top; an address and a row
//! length in bytes, of 64 bits each, for every load and every output (for a reduction, the address of
//! its parts alone); an address and a last row, likewise, for every table; and then the arguments.

use std::fmt::Write;

use crate::expr::{Instruction, Load, Opcode, Program};
use crate::pixels::Sample;
use crate::plan::{Key, Reduce, key_of};

/// A thread takes more pixels only while the kernel stays under this many instructions.
const UNROLLED_INSTRUCTIONS: usize = 800;
const VECTOR_BYTES: usize = 16;

#[derive(Clone, Copy, Hash)]
pub enum Sink<'a> {
    Store(Sample),
    /// Each warp leaves one f64 for each output, at `parts[output * warps + warp]`.
    Reduce(&'a [Reduce]),
}

#[derive(Clone, Copy)]
pub struct MapKernel<'a> {
    pub program: &'a Program,
    pub sink: Sink<'a>,
}

macro_rules! emit {
    ($text:expr, $($format:tt)*) => {{
        writeln!($text, $($format)*).expect("a string takes any text");
    }};
}

impl MapKernel<'_> {
    /// Equal for programs that differ only in their arguments and tables.
    pub fn key(self) -> Key {
        key_of((&self.program.code, &self.program.outputs, self.sink))
    }

    pub fn loads(&self) -> impl Iterator<Item = Load> {
        self.program
            .code
            .iter()
            .filter_map(|instruction| if let Instruction::Load(load) = instruction { Some(*load) } else { None })
    }

    /// How many neighbouring pixels a thread computes.
    pub fn pixels(self) -> usize {
        let stored = if let Sink::Store(sample) = self.sink { sample } else { Sample::U8 };
        let widest = self.loads().map(|load| load.sample).fold(stored, Sample::max);
        let affordable = 1 << (UNROLLED_INSTRUCTIONS / self.program.code.len()).max(4).ilog2();
        (VECTOR_BYTES / widest.bytes()).min(affordable)
    }

    /// The byte offsets of the outputs, the tables, the arguments and the end of the parameter.
    fn offsets(self) -> [usize; 4] {
        let outputs = 16 + 16 * self.loads().count();
        let tables = outputs + if let Sink::Store(_) = self.sink { 16 * self.program.outputs.len() } else { 8 };
        let arguments = tables + 16 * self.program.tables.len();
        [outputs, tables, arguments, arguments + 4 * self.program.arguments.len()]
    }

    pub fn print(self) -> String {
        let (count, pixels) = (self.program.code.len(), self.pixels());
        let mut text = format!(
            ".version 7.0\n.target sm_60\n.address_size 64\n.visible .entry map(.param .align 8 .b8 words[{}])\n{{
.reg .b32 %v<{values}>, %word<4>, %t<4>, %x, %y, %width, %height, %stride;
.reg .pred %m<{values}>, %skip, %has_next, %inside<{pixels}>;
.reg .b64 %address;
.reg .f64 %sum<{outputs}>, %other;
.reg .f32 %extreme<{outputs}>;
ld.param.u32 %width, [words];\nld.param.u32 %height, [words+4];
mov.u32 %t0, %ctaid.x;\nmov.u32 %t1, %ntid.x;\nmov.u32 %t2, %tid.x;\nmad.lo.u32 %x, %t0, %t1, %t2;\nmul.lo.u32 %x, %x, {pixels};
mov.u32 %t0, %ctaid.y;\nmov.u32 %t1, %ntid.y;\nmov.u32 %t2, %tid.y;\nmad.lo.u32 %y, %t0, %t1, %t2;
mov.u32 %t0, %nctaid.y;\nmul.lo.u32 %stride, %t0, %t1;\n",
            self.offsets()[3],
            values = count * pixels,
            outputs = self.program.outputs.len(),
        );
        if let Sink::Reduce(reduces) = self.sink {
            for output in 0..reduces.len() {
                emit!(text, "mov.f64 %sum{output}, 0d0000000000000000;\nmov.f32 %extreme{output}, 0f7fc00000;");
            }
        }
        emit!(
            text,
            "ROW:\nsetp.ge.u32 %skip, %x, %width;\nsetp.ge.or.u32 %skip, %y, %height, %skip;\n@%skip bra DONE;"
        );
        emit!(text, "add.u32 %t0, %y, %stride;\nsetp.lt.u32 %has_next, %t0, %height;");
        self.print_loads(&mut text);
        (0..count).for_each(|index| (0..pixels).for_each(|pixel| self.print_instruction(&mut text, index, pixel)));
        match self.sink {
            Sink::Store(sample) => self.print_stores(&mut text, sample),
            Sink::Reduce(reduces) => self.print_reduction(&mut text, reduces),
        }
        text + "ret;\n}\n"
    }

    fn value(self, index: usize, pixel: usize) -> String {
        let is_mask = matches!(self.program.code[index], Instruction::Apply(opcode, _) if opcode.gives_mask());
        format!("%{}{}", if is_mask { 'm' } else { 'v' }, pixel * self.program.code.len() + index)
    }

    /// Points `%address` at the thread's first sample, and names the registers that its samples fill.
    fn print_address(self, text: &mut String, offset: usize, sample: Sample) -> String {
        emit!(text, "ld.param.u64 %address, [words+{offset}];\nld.param.u32 %t0, [words+{}];", offset + 8);
        emit!(
            text,
            "mad.wide.u32 %address, %y, %t0, %address;\nmad.wide.u32 %address, %x, {}, %address;",
            sample.bytes()
        );
        ["", ".b32 %word0", ".v2.b32 {%word0, %word1}", "", ".v4.b32 {%word0, %word1, %word2, %word3}"]
            [self.pixels() * sample.bytes() / 4]
            .into()
    }

    fn print_loads(self, text: &mut String) {
        let loads =
            self.program.code.iter().enumerate().filter(|(_, instruction)| matches!(instruction, Instruction::Load(_)));
        for (slot, ((index, _), load)) in loads.zip(self.loads()).enumerate() {
            let words = self.print_address(text, 16 + 16 * slot, load.sample);
            emit!(text, "ld.global.nc{words}, [%address];");
            if let Sink::Reduce(_) = self.sink {
                emit!(
                    text,
                    "mad.wide.u32 %address, %stride, %t0, %address;\n@%has_next prefetch.global.L2 [%address];"
                );
            }
            for pixel in 0..self.pixels() {
                let (value, byte) = (self.value(index, pixel), pixel * load.sample.bytes());
                match load.sample {
                    Sample::U8 => emit!(text, "prmt.b32 {value}, %word{}, 0, {};", byte / 4, 0x4440 + byte % 4),
                    Sample::U16 => {
                        emit!(text, "prmt.b32 {value}, %word{}, 0, {};", byte / 4, 0x4410 + 0x11 * (byte % 4))
                    }
                    Sample::F32 => emit!(text, "mov.b32 {value}, %word{pixel};"),
                }
            }
        }
    }

    fn print_instruction(self, text: &mut String, index: usize, pixel: usize) {
        let (result, [_, tables, arguments, _]) = (self.value(index, pixel), self.offsets());
        match self.program.code[index] {
            Instruction::Load(_) => {}
            Instruction::Position(0) => {
                emit!(text, "ld.param.u32 %t0, [words+8];\nadd.u32 %t0, %t0, {pixel};\nadd.u32 {result}, %t0, %x;")
            }
            Instruction::Position(_) => emit!(text, "ld.param.u32 %t0, [words+12];\nadd.u32 {result}, %t0, %y;"),
            Instruction::Literal(bits) => emit!(text, "mov.b32 {result}, {bits};"),
            Instruction::Argument(slot) => emit!(text, "ld.param.b32 {result}, [words+{}];", arguments + 4 * slot),
            Instruction::Apply(Opcode::Select, ref operands) => {
                let [mask, if_true, if_false] = [0, 1, 2].map(|operand| self.value(operands[operand], pixel));
                emit!(text, "selp.b32 {result}, {if_true}, {if_false}, {mask};");
            }
            Instruction::Apply(opcode, ref operands) => {
                let operands: Vec<String> = operands.iter().map(|&operand| self.value(operand, pixel)).collect();
                emit!(text, "{} {result}, {};", mnemonic(opcode), operands.join(", "));
            }
            Instruction::Fetch { table, width, row, .. } => {
                if self.program.repeats_a_fetch(index) {
                    return;
                }
                emit!(
                    text,
                    "ld.param.u64 %address, [words+{}];\nld.param.u32 %t0, [words+{}];",
                    tables + 16 * table,
                    tables + 16 * table + 8
                );
                emit!(
                    text,
                    "min.u32 %t0, %t0, {};\nmad.wide.u32 %address, %t0, {}, %address;",
                    self.value(row, pixel),
                    4 * width
                );
                emit!(
                    text,
                    "ld.global.nc{}, [%address];",
                    if width == 1 { ".b32 %word0" } else { ".v4.b32 {%word0, %word1, %word2, %word3}" }
                );
                self.program
                    .fetches_with(index)
                    .for_each(|(value, column)| emit!(text, "mov.b32 {}, %word{column};", self.value(value, pixel)));
            }
        }
    }

    fn print_stores(self, text: &mut String, sample: Sample) {
        for (slot, &output) in self.program.outputs.iter().enumerate() {
            for pixel in 0..self.pixels() {
                let (value, word, byte) =
                    (self.value(output, pixel), pixel * sample.bytes() / 4, pixel * sample.bytes() % 4);
                if sample == Sample::F32 {
                    emit!(text, "mov.b32 %word{word}, {value};");
                    continue;
                }
                // Saturating, scaling and adding 2^23 leaves the code in the low bits, with no conversion.
                emit!(
                    text,
                    "add.sat.f32 %t0, {value}, 0f00000000;\nmul.rn.f32 %t0, %t0, 0f{:08x};\nadd.rn.f32 %t0, %t0, 0f4b000000;",
                    sample.white().to_bits()
                );
                let selector = if sample == Sample::U16 { 0x5410 } else { [0, 0x3240, 0x3410, 0x4210][byte] };
                if byte == 0 {
                    emit!(text, "mov.b32 %word{word}, %t0;");
                } else {
                    emit!(text, "prmt.b32 %word{word}, %word{word}, %t0, {selector};");
                }
            }
            let words = self.print_address(text, self.offsets()[0] + 16 * slot, sample);
            let (kind, registers) = words.split_once(' ').expect("a type and its registers");
            emit!(text, "st.global{kind} [%address], {registers};");
        }
        emit!(text, "DONE:");
    }

    /// Blocks are whole warps wide, and step down the image together.
    fn print_reduction(self, text: &mut String, reduces: &[Reduce]) {
        let name = |reduce: Reduce| ["add.rn", "min", "max"][reduce as usize];
        for pixel in 0..self.pixels() {
            emit!(text, "add.u32 %t0, %x, {pixel};\nsetp.lt.u32 %inside{pixel}, %t0, %width;");
        }
        for (slot, (&output, &reduce)) in self.program.outputs.iter().zip(reduces).enumerate() {
            emit!(text, "mov.b32 %t0, {};", self.value(output, 0));
            for pixel in 1..self.pixels() {
                emit!(text, "@%inside{pixel} {}.f32 %t0, %t0, {};", name(reduce), self.value(output, pixel));
            }
            if reduce == Reduce::Sum {
                emit!(text, "cvt.f64.f32 %other, %t0;\nadd.rn.f64 %sum{slot}, %sum{slot}, %other;");
            } else {
                emit!(text, "{}.f32 %extreme{slot}, %extreme{slot}, %t0;", name(reduce));
            }
        }
        emit!(text, "add.u32 %y, %y, %stride;\nbra ROW;\nDONE:");
        // %t2 is the warp's index and %t3 the number of warps.
        emit!(
            text,
            "mov.u32 %t0, %ctaid.y;\nmov.u32 %t1, %ntid.y;\nmov.u32 %t2, %tid.y;\nmad.lo.u32 %t2, %t0, %t1, %t2;"
        );
        emit!(
            text,
            "mov.u32 %t0, %nctaid.y;\nmul.lo.u32 %t3, %t0, %t1;\nmov.u32 %t0, %ctaid.x;\nmad.lo.u32 %t2, %t0, %t3, %t2;"
        );
        emit!(
            text,
            "mov.u32 %t0, %nctaid.x;\nmul.lo.u32 %t3, %t3, %t0;\nmov.u32 %t0, %tid.x;\nsetp.eq.u32 %skip, %t0, 0;"
        );
        emit!(text, "ld.param.u64 %address, [words+{}];\nmad.wide.u32 %address, %t2, 8, %address;", self.offsets()[0]);
        for (slot, &reduce) in reduces.iter().enumerate() {
            if reduce != Reduce::Sum {
                emit!(text, "cvt.f64.f32 %sum{slot}, %extreme{slot};");
            }
            for distance in [16, 8, 4, 2, 1] {
                emit!(text, "mov.b64 {{%t0, %t1}}, %sum{slot};");
                ["%t0", "%t1"]
                    .iter()
                    .for_each(|half| emit!(text, "shfl.sync.bfly.b32 {half}, {half}, {distance}, 31, -1;"));
                emit!(text, "mov.b64 %other, {{%t0, %t1}};\n{}.f64 %sum{slot}, %sum{slot}, %other;", name(reduce));
            }
            emit!(text, "@%skip st.global.f64 [%address], %sum{slot};\nmad.wide.u32 %address, %t3, 8, %address;");
        }
    }
}

/// Explicit rounding keeps the assembler from fusing what the program did not.
fn mnemonic(opcode: Opcode) -> &'static str {
    match opcode {
        Opcode::Add => "add.rn.f32",
        Opcode::Sub => "sub.rn.f32",
        Opcode::Mul => "mul.rn.f32",
        Opcode::Div => "div.full.f32",
        Opcode::DivByNormal => "div.approx.ftz.f32",
        Opcode::Fma => "fma.rn.f32",
        Opcode::Min => "min.f32",
        Opcode::Max => "max.f32",
        Opcode::Abs => "abs.f32",
        Opcode::Floor => "cvt.rmi.f32.f32",
        Opcode::Round => "cvt.rni.f32.f32",
        Opcode::Sqrt => "sqrt.approx.f32",
        Opcode::Exp2 => "ex2.approx.ftz.f32",
        Opcode::Log2 => "lg2.approx.ftz.f32",
        Opcode::Less => "setp.lt.f32",
        Opcode::LessOrEqual => "setp.le.f32",
        Opcode::Equal => "setp.eq.f32",
        Opcode::Both => "and.pred",
        Opcode::Either => "or.pred",
        Opcode::Select => "selp.b32",
        Opcode::ToUint => "cvt.rzi.u32.f32",
        Opcode::ToFloat => "cvt.rn.f32.s32",
        Opcode::AddUint => "add.u32",
        Opcode::MulUint => "mul.lo.u32",
        Opcode::ShiftRight => "shr.u32",
        Opcode::And => "and.b32",
        Opcode::Or => "or.b32",
        Opcode::Xor => "xor.b32",
    }
}
