//! A release of the command for this machine's platform, as one archive.

use anyhow::Result;
use xshell::cmd;

use crate::tools::Tools;

pub fn archive(tools: &Tools) -> Result<()> {
    let shell = tools.shell()?;
    let imrad = crate::build_imrad(&shell, crate::Profile::Release)?;
    let name = format!("imrad-{}-{}", env!("CARGO_PKG_VERSION"), cmd!(shell, "rustc --print host-tuple").read()?);
    let staging = shell.create_temp_dir()?;
    let folder = staging.path().join(&name);
    for part in ["completions", "models"] {
        shell.create_dir(folder.join(part))?;
    }
    shell.copy_file(&imrad, &folder)?;
    for file in ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "models/roles.md", "models/entities.md"]
    {
        shell.copy_file(file, folder.join(file))?;
    }
    for (kind, file) in
        [("bash", "imrad.bash"), ("zsh", "_imrad"), ("fish", "imrad.fish"), ("powershell", "_imrad.ps1")]
    {
        shell.write_file(
            folder.join("completions").join(file),
            cmd!(shell, "{imrad} completions {kind}").read()? + "\n",
        )?;
    }
    let (staging, file) = (staging.path(), shell.create_dir("release")?.join(format!("{name}.tar.gz")));
    cmd!(shell, "tar -czf {file} -C {staging} {name}").run()?;
    println!("{}", file.display());
    Ok(())
}
