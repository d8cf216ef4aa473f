//! The arithmetic that a recipe asks for, and what a device makes of that.

use imrad_model::Precision as Arithmetic;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    Bf16,
    Int16,
}

impl Precision {
    /// What was `asked` for if the device has it, and otherwise its `fastest`. Each has f32 and at most one other.
    pub(crate) fn settle(asked: Option<Self>, fastest: Arithmetic) -> Self {
        let (fastest, name) = match fastest {
            Arithmetic::F32 => (Self::F32, "f32"),
            Arithmetic::Bf16 => (Self::Bf16, "bf16"),
            Arithmetic::Int16 => (Self::Int16, "int16"),
        };
        let lack = match asked.filter(|&asked| asked != fastest) {
            None => return fastest,
            Some(Self::F32) => return Self::F32,
            Some(Self::Bf16) => {
                "bf16 needs a CPU with AVX-512 BF16, or a GPU with bf16 matrices and a build with `--features vulkan` \
                 or `cuda`"
            }
            Some(Self::Int16) => "int16 needs a CPU with AVX2 and without AVX-512 BF16",
        };
        eprintln!("warning: training in {name}, since {lack}");
        fastest
    }

    pub(crate) fn arithmetic(self) -> Arithmetic {
        match self {
            Self::F32 => Arithmetic::F32,
            Self::Bf16 => Arithmetic::Bf16,
            Self::Int16 => Arithmetic::Int16,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f32_is_always_granted_and_all_else_becomes_the_fastest() {
        for fastest in [Precision::F32, Precision::Bf16, Precision::Int16] {
            assert_eq!(Precision::settle(Some(Precision::F32), fastest.arithmetic()), Precision::F32);
            for asked in [None, Some(Precision::Bf16), Some(Precision::Int16)] {
                assert_eq!(Precision::settle(asked, fastest.arithmetic()), fastest);
            }
        }
    }
}
