//! Training in several processes, under Open MPI.

use std::process::Command;

use crate::Desk;
use crate::train::{assert_same_losses, desk_with_recipe, wait_for_steps};
use crate::training_loop::differences;

fn mpirun(desk: &Desk, ranks: usize, arguments: &str) -> Command {
    let mut command = Command::new("mpirun");
    // Shared memory only: the ranks are on this machine.
    command.args(["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", &ranks.to_string()]);
    command.arg(env!("CARGO_BIN_EXE_imrad")).args(arguments.split(' ')).args(["--threads", "1", "--device", "cpu"]);
    command.current_dir(desk.path(""));
    command
}

#[test]
fn several_ranks_give_the_weights_of_one() {
    // With steps of 5 examples and of 1, the shares are uneven and some ranks have none.
    let desk = desk_with_recipe("precision = 'f32'\nfrozen_layers = 0");
    desk.ok("train recipe.toml --set batch=5 --out one", "");
    for ranks in [2, 3] {
        crate::succeeds(&mut mpirun(&desk, ranks, &format!("train recipe.toml --set batch=5 --out {ranks}")));
        assert_same_losses(&desk.metrics("one"), &desk.metrics(&ranks.to_string()), 1e-3);
        // A key's bias has no effect, so its gradient is rounding error, which Adam scales up.
        let matter = |(name, _): &(String, f32)| !name.ends_with("qkv.bias") && !name.ends_with("key.bias");
        let worst = differences(&desk, ["one", &ranks.to_string()])
            .into_iter()
            .filter(matter)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap();
        assert!(worst.1 < 2e-4, "{worst:?}");
    }
}

#[test]
fn a_run_resumes_after_a_rank_is_killed() {
    let desk = desk_with_recipe("epochs = 60\nsave_seconds = 0\ndev = 'data.txt'\npatience = 40");
    crate::succeeds(&mut mpirun(&desk, 2, "train recipe.toml --out whole"));
    let mut launcher = mpirun(&desk, 2, "train recipe.toml --out killed").spawn().unwrap();
    wait_for_steps(&desk, &mut launcher, "killed", 10);
    crate::succeeds(Command::new("pkill").args(["-KILL", "--newest", "--parent", &launcher.id().to_string()]));
    assert!(!launcher.wait().unwrap().success() && !desk.path("killed/outcome.json").exists());
    crate::succeeds(&mut mpirun(&desk, 2, "train recipe.toml --out killed --resume"));
    assert!(desk.read("whole/model.safetensors") == desk.read("killed/model.safetensors"));
    assert_eq!(desk.metrics("whole"), desk.metrics("killed"));
}

#[test]
fn several_ranks_pre_train_as_one_does() {
    let desk = crate::pretraining::desk_with_shards("wordpiece");
    let train = "train recipe.toml --precision f32 --set steps=3";
    desk.ok(&format!("{train} --out one"), "");
    crate::succeeds(&mut mpirun(&desk, 3, &format!("{train} --out three")));
    assert_same_losses(&desk.metrics("one"), &desk.metrics("three"), 1e-3);
    assert_eq!(desk.metrics("one")[0]["discriminator_recall"], desk.metrics("three")[0]["discriminator_recall"]);
}

#[test]
fn an_error_in_one_rank_stops_them_all() {
    let desk = desk_with_recipe("");
    desk.ok("train recipe.toml --out run", "");
    crate::fails(&mut mpirun(&desk, 2, "train recipe.toml --out run"), "already holds a run");
}
