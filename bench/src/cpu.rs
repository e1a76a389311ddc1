//! The CPU time that processes have used, by the kernel's count.

use std::{fs, time::Duration};

use nix::{time::clock_getcpuclockid, unistd::Pid};

/// Linux gives times in `/proc` in hundredths of a second, whatever its own tick.
const PROC_TICK: Duration = Duration::from_millis(10);

/// User and system time of all of a process's threads, ended or not. `None` once it is gone.
pub fn of_process(pid: u32) -> Option<Duration> {
    let clock = clock_getcpuclockid(Pid::from_raw(pid as i32)).ok()?;
    clock.now().ok().map(Duration::from)
}

/// That of a process and its children. Those that have ended are known only to [`PROC_TICK`].
pub fn of_family(pid: u32) -> Option<Duration> {
    loop {
        let ended = Stat::read(pid)?.ended_children;
        let living: Duration = children(pid).into_iter().filter_map(of_process).sum();
        // A child that ended meanwhile would be in neither sum.
        if Stat::read(pid)?.ended_children == ended {
            return Some(of_process(pid)? + living + ended);
        }
    }
}

fn children(parent: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| Stat::read(pid).is_some_and(|stat| stat.parent == parent)).collect()
}

#[derive(Debug, PartialEq)]
struct Stat {
    parent: u32,
    ended_children: Duration,
}

impl Stat {
    fn read(pid: u32) -> Option<Self> {
        Self::parse(&fs::read_to_string(format!("/proc/{pid}/stat")).ok()?)
    }

    fn parse(line: &str) -> Option<Self> {
        // The name may hold spaces and brackets. The field after it is the third of proc(5).
        let fields: Vec<&str> = line.rsplit_once(')')?.1.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u32>().ok();
        Some(Self { parent: field(4)?, ended_children: PROC_TICK * (field(16)? + field(17)?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_brackets_shifts_no_field() {
        let stat = Stat::parse("9 (a) b) S 7 9 9 0 -1 4194560 1 2 3 4 50 60 11 12 20 0 1");
        assert_eq!(stat, Some(Stat { parent: 7, ended_children: Duration::from_millis(230) }));
    }
}
