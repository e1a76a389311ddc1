//! Tests against real processes, one module for each behaviour. They are one program because each
//! test program costs a link of the whole product.

mod all_in_one;
mod bots;
mod commits;
mod compose;
mod failures;
mod operations;
mod schema;
mod tampering;
mod tools;
mod views;
