//! Tests against real processes, one module for each behaviour. They are one program because each
//! test program costs a link of the whole product.

mod accounts;
mod all_in_one;
mod backup;
mod bots;
mod browser;
mod commits;
mod compose;
mod credentials;
mod database_files;
mod failures;
mod hostile;
mod http;
mod http_proxy;
mod limits;
mod load;
mod nats_credentials;
mod observability;
mod operations;
mod own_game;
mod protocol;
mod public_files;
mod python_client;
mod real_game;
mod released;
mod schema;
mod signed_logins;
mod tampering;
mod tls;
mod tools;
mod views;
mod worlds;
