//! `coppice token add`, `list` and `revoke`.

use crate::connect;
use crate::failure::Outcome;
use crate::table::aligned;
use crate::terminal::{note, print};

/// Give each member of a lab a token that submits, and steers only their own studies
///
/// These commands need the admin token.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  (umask 077; coppice token add ana > ana.token)\n  coppice token list\n  \
    coppice token revoke ana")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a new member's token; it cannot be shown again
    #[command(after_help = "Example:\n  (umask 077; coppice token add ana > ana.token)")]
    Add(Member),
    /// List the members
    #[command(after_help = "Example:\n  coppice token list")]
    List(connect::Args),
    /// End a member's token, with their sign-ins and the workers that they launched; their studies stay
    #[command(after_help = "Example:\n  coppice token revoke ana")]
    Revoke(Member),
}

#[derive(clap::Args)]
struct Member {
    /// The member's name; with their login name, they also own what they submitted with the admin token
    name: String,
    #[command(flatten)]
    connect: connect::Args,
}

pub async fn run(args: Args) -> Outcome {
    match args.command {
        Command::Add(Member { name, connect }) => {
            print(connect.client()?.add_member(&name).await.map_err(connect::failure)?.reveal())?;
            note(format_args!("Give this token to {name}, for COPPICE_TOKEN or --token-file. It is not shown again."));
            Ok(())
        }
        Command::Revoke(Member { name, connect }) => {
            connect.client()?.revoke_member(&name).await.map_err(connect::failure)?;
            print(format_args!("{name}: revoked; their studies are kept"))
        }
        Command::List(connect) => {
            let members = connect.client()?.members().await.map_err(connect::failure)?;
            if members.is_empty() {
                return print("No member yet. Add one with `coppice token add NAME`.");
            }
            let rows = members.into_iter().map(|member| [member.name, member.added_at, member.studies.to_string()]);
            print(aligned([["member", "added", "studies"].map(str::to_owned)].into_iter().chain(rows), 2))
        }
    }
}
