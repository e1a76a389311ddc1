//! Passwords, tokens, names, and what operators can do to an account.

use std::net::SocketAddr;

use pampa_client::ClientError;
use pampa_proto::client::{
    ChangePassword, LoggedIn, Logout, client_message::Message as Request,
    server_message::Message as Reply,
};
use pampa_store::AccountError;
use pampa_tests::{Cluster, Plan, Probe, Process, credentials, frame, run, within};

const PASSWORD: &str = "mañana de sol";

async fn attempt(host: u8, gateway: SocketAddr, request: Request) -> Result<LoggedIn, String> {
    Probe::greeted(host, gateway).await.log_in(request).await
}

async fn resume(gateway: SocketAddr, token: &str) -> Result<u64, String> {
    Ok(Probe::greeted(1, gateway).await.resume(token).await?.entity)
}

fn register(name: &str) -> Request {
    Request::Register(credentials(name, PASSWORD))
}

fn login(name: &str, password: &str) -> Request {
    Request::Login(credentials(name, password))
}

fn failed<T>(code: &str) -> Result<T, String> {
    Err(code.to_owned())
}

async fn small_cluster(sqlite: bool) -> (Cluster, SocketAddr) {
    let plan = Plan { shards: 1, sqlite, ..Plan::default() };
    let cluster =
        Cluster::start(plan.with("PAMPA_LOG", "info,pampa_gateway=trace,sqlx=debug")).await;
    let gateway = cluster.gateways[0].tcp;
    (cluster, gateway)
}

#[tokio::test]
async fn a_name_cannot_be_taken_again_in_disguise_or_by_a_bot() {
    let (mut cluster, gateway) = small_cluster(true).await;
    let made = attempt(1, gateway, register(" N\u{303}andú ")).await.unwrap();
    assert_eq!(made.name, "Ñandú");
    for disguise in ["ñANDÚ", "Ñan\u{200b}dú", "Ñandu\u{301}"] {
        assert_eq!(attempt(1, gateway, register(disguise)).await, failed("name_taken"));
        let typed_apart = login(disguise, "man\u{303}ana de sol");
        assert_eq!(attempt(1, gateway, typed_apart).await.unwrap().entity, made.entity);
    }
    for name in ["Ñ\u{430}ndú", "'; DROP TABLE accounts", "bot#1", ""] {
        assert_eq!(attempt(1, gateway, register(name)).await, failed("bad_name"));
    }
    let weak = Request::Register(credentials("Ana", "short"));
    assert_eq!(attempt(1, gateway, weak).await, failed("bad_password"));

    let bot = [("ÑANDÚ".to_owned(), cluster.world.start)];
    let enlisted = cluster.store.create_bots(&cluster.world.layout, &bot).await;
    assert!(matches!(enlisted, Err(AccountError::NameTaken(_))));
    cluster.enlist("Robot", cluster.world.start).await;
    assert_eq!(attempt(1, gateway, register("robot")).await, failed("name_taken"));
    assert_eq!(attempt(1, gateway, login("Robot", "")).await, failed("bad_credentials"));

    let closed = cluster.add_gateway(&["--closed-registration"]).tcp;
    cluster.settle().await;
    assert_eq!(attempt(1, closed, register("Ana")).await, failed("registration_closed"));
    assert!(attempt(1, closed, login("Ñandú", PASSWORD)).await.is_ok());
}

#[tokio::test]
async fn tokens_are_stored_hashed_expire_and_end_with_the_password() {
    let (cluster, gateway) = small_cluster(false).await;
    let postgres = cluster.postgres.as_ref().unwrap();
    let first = attempt(1, gateway, register("Ana")).await.unwrap();
    assert_eq!(resume(gateway, &first.token).await, Ok(first.entity));
    assert_eq!(resume(gateway, "\0").await, failed("bad_token"));
    assert_eq!(attempt(1, gateway, login("An\0a\0x", PASSWORD)).await, failed("bad_credentials"));
    let stored = postgres.sql("SELECT * FROM accounts a JOIN tokens t ON t.account = a.id").await;
    assert!(stored.contains("$argon2id$") && !stored.contains(&first.token), "{stored}");

    let change = |password: &str| {
        let (name, new_password) = ("Ana".into(), "otra clave".into());
        Request::ChangePassword(ChangePassword { name, password: password.into(), new_password })
    };
    assert_eq!(attempt(1, gateway, change("a wrong guess")).await, failed("bad_credentials"));
    let second = attempt(1, gateway, change(PASSWORD)).await.unwrap();
    assert_eq!(resume(gateway, &first.token).await, failed("bad_token"));
    assert_eq!(attempt(1, gateway, login("Ana", PASSWORD)).await, failed("bad_credentials"));

    let mut probe = Probe::greeted(1, gateway).await;
    let third = probe.log_in(login("Ana", "otra clave")).await.unwrap();
    probe.write(&frame(Request::Logout(Logout { forget: true }))).await;
    while !matches!(within("a logout", probe.next()).await.unwrap(), Reply::LoggedOut(_)) {}
    assert_eq!(probe.resume(&third.token).await, failed("bad_token"));
    assert_eq!(resume(gateway, &second.token).await, Ok(first.entity));

    postgres.sql("UPDATE tokens SET expires = expires - 7 * 24 * 3600").await;
    assert_eq!(resume(gateway, &second.token).await, failed("bad_token"));

    let log = cluster.gateways[0].process.log();
    for secret in [PASSWORD, "otra clave", &first.token, &second.token, &third.token] {
        assert!(!log.contains(secret));
    }
}

#[tokio::test]
async fn a_guesser_is_throttled_and_the_owner_still_gets_in() {
    let (_cluster, gateway) = small_cluster(true).await;
    attempt(2, gateway, register("Ana")).await.unwrap();
    let mut guesses = 0;
    for host in 10..16 {
        let mut guesser = Probe::greeted(host, gateway).await;
        while guesser.log_in(login("Ana", "a wrong guess")).await == failed("bad_credentials") {
            guesses += 1;
        }
        assert_eq!(guesser.log_in(login("Ana", PASSWORD)).await, failed("throttled"));
    }
    assert_eq!(guesses, 4 * 5 + 2);
    assert!(attempt(2, gateway, login("Ana", PASSWORD)).await.is_ok());
}

#[tokio::test]
async fn an_operators_change_reaches_a_player_who_is_in_the_world() {
    let (cluster, gateway) = small_cluster(false).await;
    let operator = async |args: &[&str]| run(cluster.pampa(&["account"]).args(args)).await;
    // Returns the code that the player was put out with, their token, and what was printed.
    let while_playing = async |password: &str, args: &[&str]| {
        let mut ana = cluster.connect(0).await;
        ana.login("Ana", password).await.unwrap();
        let printed = operator(args).await;
        match within("the eviction", ana.wait_until(|_| false)).await {
            Err(ClientError::Closed(why)) => {
                (why.code, ana.view().player().unwrap().token.clone(), printed)
            }
            other => panic!("{other:?}"),
        }
    };
    attempt(1, gateway, register("Ana")).await.unwrap();

    let (code, token, _) = while_playing(PASSWORD, &["role", "ana", "staff"]).await;
    assert_eq!(code, "restarting");
    assert_eq!(cluster.store.account_of_token(&token).await.unwrap().unwrap().role, "staff");

    let (code, token, _) = while_playing(PASSWORD, &["ban", "Ana", "--hours", "1"]).await;
    assert_eq!((code, resume(gateway, &token).await), ("banned".into(), failed("banned")));
    assert_eq!(attempt(1, gateway, login("Ana", PASSWORD)).await, failed("banned"));
    operator(&["unban", "Ana"]).await;

    let (code, token, _) = while_playing(PASSWORD, &["revoke", "Ana"]).await;
    assert_eq!((code, resume(gateway, &token).await), ("revoked".into(), failed("bad_token")));

    let (code, token, printed) = while_playing(PASSWORD, &["reset-password", "Ana"]).await;
    assert_eq!((code, resume(gateway, &token).await), ("revoked".into(), failed("bad_token")));
    assert_eq!(attempt(1, gateway, login("Ana", PASSWORD)).await, failed("bad_credentials"));
    assert!(attempt(1, gateway, login("Ana", printed.trim())).await.is_ok());

    let mut unknown = Process::spawn("account", &mut cluster.pampa(&["account", "ban", "Nobody"]));
    assert!(!unknown.wait().await.success());
    assert!(unknown.log().contains("no account is named \"Nobody\""));
}
