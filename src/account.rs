//! `pampa account`.

use std::io::stdin;

use anyhow::{Context, Result};
use clap::Subcommand;
use pampa_gateway::Password;
use pampa_store::unix_time;

use crate::database::Database;

#[derive(Subcommand)]
pub enum Action {
    /// Give an account a role for the game's rules, such as staff, or take it away
    Role {
        #[command(flatten)]
        account: Account,
        /// Leave it out for an ordinary player
        role: Option<String>,
    },
    /// Set a random password and print it, and revoke the account's tokens
    ResetPassword {
        #[command(flatten)]
        account: Account,
        /// Read the new password from standard input instead
        #[arg(long)]
        stdin: bool,
    },
    /// Put the player out and refuse their logins
    Ban {
        #[command(flatten)]
        account: Account,
        /// For this long [default: until unbanned]
        #[arg(long, value_name = "H", value_parser = clap::value_parser!(u32).range(1..))]
        hours: Option<u32>,
        /// What the player is told
        #[arg(long, value_name = "TEXT", default_value = "")]
        reason: String,
    },
    /// End a ban
    Unban(Account),
    /// Revoke the account's tokens, so that it must log in again
    Revoke(Account),
}

#[derive(clap::Args)]
pub struct Account {
    /// The character's name
    name: String,
    #[command(flatten)]
    database: Database,
}

pub async fn run(action: Action) -> Result<()> {
    let (Action::Role { account, .. }
    | Action::ResetPassword { account, .. }
    | Action::Ban { account, .. }
    | Action::Unban(account)
    | Action::Revoke(account)) = &action;
    let (store, name) = (account.database.open().await?, account.name.as_str());
    match &action {
        Action::Role { role, .. } => {
            let role = role.as_deref().unwrap_or_default().trim();
            store.set_role(name, role).await?;
            eprintln!("{name} now has {}.", if role.is_empty() { "no role" } else { "the role" });
        }
        Action::ResetPassword { stdin: from_stdin, .. } => {
            let typed = match from_stdin {
                true => stdin().lines().next().context("standard input is empty")??,
                false => format!("{:020x}", rand::random::<u128>() >> 48),
            };
            let password = Password::new(typed.trim_start_matches('\u{feff}'));
            password.check()?;
            store.reset_password(name, &password.hash().await).await?;
            eprintln!("{name} has a new password.");
            if !from_stdin {
                println!("{typed}");
            }
        }
        Action::Ban { hours, reason, .. } => {
            let until = hours.map_or(i64::MAX, |hours| unix_time() + i64::from(hours) * 3600);
            store.ban(name, until, reason).await?;
            eprintln!("{name} is banned.");
        }
        Action::Unban(_) => {
            store.unban(name).await?;
            eprintln!("{name} is not banned.");
        }
        Action::Revoke(_) => {
            store.revoke_tokens(name).await?;
            eprintln!("{name} must log in again.");
        }
    }
    Ok(())
}
