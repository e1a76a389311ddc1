//! A dump of a PostgreSQL database, by `pg_dump`.

use std::{path::Path, process::Stdio};

use percent_encoding::percent_decode_str;
use tokio::process::Command;

use super::BackupError;

pub async fn copy(url: &str, file: &Path) -> Result<(), BackupError> {
    let (url, password) = for_libpq(url);
    run("pg_dump", |dump| {
        dump.args(["--format=custom", "--no-password", "--dbname", &url, "--file"]).arg(file);
        // Any user of the machine can read a command line.
        dump.envs(password.map(|password| ("PGPASSWORD", password)))
    })
    .await?;
    run("pg_restore", |all| all.arg("--file=-").arg(file).stdout(Stdio::null())).await?;

    let only_the_world = ["--file=-", "--data-only", "--table=world"];
    let script = run("pg_restore", |world| world.args(only_the_world).arg(file)).await?;
    let first_row = script.lines().skip_while(|line| !line.starts_with("COPY ")).nth(1);
    first_row.filter(|&row| row != "\\.").map(drop).ok_or(BackupError::NoWorld)
}

/// Returns the standard output.
async fn run(
    program: &'static str,
    prepare: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String, BackupError> {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let output = async { prepare(&mut command).spawn()?.wait_with_output().await };
    let output = output.await.map_err(|cause| BackupError::NoProgram { program, cause })?;
    if !output.status.success() {
        let said =
            format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status);
        return Err(BackupError::Program { program, said });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The URL in libpq's words and without its password, and that password.
///
/// It is cut by hand, as a URL parser refuses a list of hosts.
fn for_libpq(url: &str) -> (String, Option<String>) {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let rest = address.split_once("://").map_or("", |(_, rest)| rest);
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (user, mut password) = match login.split_once(':') {
        Some((user, password)) => (user, Some(password.to_owned())),
        None => (login, None),
    };
    let mut parameters = Vec::new();
    for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        let value = value.replace('+', "%20");
        match key {
            "password" => password = Some(value),
            _ => parameters.extend(libpq_name(key).map(|key| format!("{key}={value}"))),
        }
    }
    let at = if user.is_empty() { "" } else { "@" };
    let mark = if parameters.is_empty() { "" } else { "?" };
    let password = password.map(|it| percent_decode_str(&it).decode_utf8_lossy().into_owned());
    (format!("postgres://{user}{at}{place}{mark}{}", parameters.join("&")), password)
}

/// `None` for a parameter that a dump has no use for. libpq refuses those that it does not know.
fn libpq_name(key: &str) -> Option<&str> {
    Some(match key {
        "ssl-mode" => "sslmode",
        "ssl-root-cert" | "ssl-ca" => "sslrootcert",
        "ssl-cert" => "sslcert",
        "ssl-key" => "sslkey",
        "sslmode" | "sslrootcert" | "sslcert" | "sslkey" | "host" | "hostaddr" | "port" => key,
        "dbname" | "user" | "options" | "connect_timeout" | "target_session_attrs" => key,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::for_libpq;

    #[test]
    fn a_password_leaves_the_url_wherever_it_is_written() {
        for (url, bare, password) in [
            ("postgres://db/pampa", "postgres://db/pampa", None),
            ("postgresql://ana:p%40ss@a:1,b:2/x", "postgres://ana@a:1,b:2/x", Some("p@ss")),
            ("postgres://ana:p@s:s+@db/x", "postgres://ana@db/x", Some("p@s:s+")),
            (
                "postgres:///x?password=a+b%26&ssl-mode=require&statement-cache-capacity=0",
                "postgres:///x?sslmode=require",
                Some("a b&"),
            ),
        ] {
            assert_eq!(for_libpq(url), (bare.into(), password.map(Into::into)));
        }
    }
}
