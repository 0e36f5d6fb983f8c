//! A fault of the cluster is retried, or else an `error`.

use std::net::TcpListener;
use std::process::Stdio;

use tonic::Code;

use crate::mock::{BATCH_LIMIT, Fault, Mock};
use crate::support::{Project, SH, signal, wait_until};
use crate::{TWO, two_cases};

#[track_caller]
fn survives(faults: &[(&'static str, Fault)]) -> Mock {
    let (mock, project) = (Mock::start(), two_cases());
    project.write("tests/a.sh", format!("echo a #{}", " ".repeat(BATCH_LIMIT)));
    faults.iter().for_each(|(method, fault)| mock.inject(method, &[*fault]));
    mock.run(&project, "").exits(0).has("a=pass b=pass");
    assert!(faults.iter().all(|(method, _)| mock.count(method) > 0));
    mock
}

#[test]
fn every_call_is_retried() {
    let methods = ["GetCapabilities", "FindMissingBlobs", "BatchUpdateBlobs", "Write", "Execute", "Read"];
    assert_eq!(survives(&methods.map(|method| (method, Fault::Refuse(Code::Unavailable)))).state().runs, 1);
}

#[test]
fn a_broken_stream_is_resumed_without_running_again() {
    let mock = survives(&[("Execute", Fault::Cut), ("WaitExecution", Fault::Refuse(Code::Unavailable))]);
    assert_eq!((mock.count("Execute"), mock.count("WaitExecution")), (1, 2));
}

#[test]
fn a_forgotten_operation_is_started_again() {
    let mock = survives(&[("Execute", Fault::Cut), ("WaitExecution", Fault::Refuse(Code::NotFound))]);
    let executions = &mock.state().executions;
    assert_eq!(executions[0], executions[1]);
}

#[test]
fn evicted_blobs_are_uploaded_again() {
    assert_eq!(survives(&[("Execute", Fault::Evict)]).count("Write"), 2);
    assert_eq!(survives(&[("Read", Fault::Evict)]).state().runs, 2);
}

#[test]
fn a_lost_worker_a_dropped_blob_and_a_bad_download_are_survived() {
    survives(&[("Execute", Fault::End(Code::Internal)), ("Execute", Fault::Break)]);
    survives(&[("BatchUpdateBlobs", Fault::Drop), ("Read", Fault::Corrupt)]);
}

#[test]
fn a_lasting_fault_satisfies_no_expectation() {
    let project = two_cases();
    project.add("-- tests/a.exit --\n1\n-- tests/b.xfail --\n");
    for (fault, times, message) in [
        (Fault::Break, 6, "no sandbox"),
        (Fault::End(Code::DeadlineExceeded), 1, "lower `--remote-pack`"),
        (Fault::End(Code::Cancelled), 1, "Cancelled"),
        (Fault::Refuse(Code::InvalidArgument), 1, "InvalidArgument"),
    ] {
        let mock = Mock::start();
        mock.inject("Execute", &vec![fault; times]);
        mock.run(&project, "").exits(2).has("a=error b=error").says(message);
    }
}

#[test]
fn a_fault_does_not_pass_for_a_missing_optional_engine() {
    let (mock, project) =
        (Mock::start(), Project::new(&SH.replace("[suite", "optional = true\n[suite"), TWO));
    mock.inject("Execute", &[Fault::Refuse(Code::PermissionDenied)]);
    mock.run(&project, "").exits(2).says("PermissionDenied").never_says("skip");
    let stages = "[stage.cases]\nsuites = 'main'\noptional = true\n[stage.other]\nrun = 'true'\n";
    project.write("crosscheck.toml", format!("{SH}{stages}"));
    mock.inject("Execute", &[Fault::Refuse(Code::PermissionDenied)]);
    mock.run(&project, "gate").exits(2).says("PermissionDenied").never_says("SKIP");
}

#[test]
fn an_unreachable_server_is_one_message() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let run = two_cases().run(&format!("--remote grpc://{address}"));
    run.exits(2).says(&format!("cannot reach grpc://{address}")).says("refused");
}

fn interrupt_after(method: &str, mock: &Mock) {
    let project = two_cases();
    let mut child = project.command(&mock.options()).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the call is made", || mock.count(method) > 0);
    // Time for a retry that would come too early.
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(signal(child.id(), "INT"));
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn ctrl_c_cancels_the_operation() {
    let mock = Mock::start();
    // By resuming, the client shows that it knows the operation's name.
    mock.inject("Execute", &[Fault::Cut]);
    mock.inject("WaitExecution", &[Fault::Hang]);
    interrupt_after("WaitExecution", &mock);
    assert_eq!(mock.count("CancelOperation"), 1);
}

#[test]
fn a_delay_that_the_server_asks_for_is_kept_until_ctrl_c() {
    let mock = Mock::start();
    mock.inject("Execute", &[Fault::Postpone]);
    interrupt_after("Execute", &mock);
    assert_eq!(mock.count("Execute"), 1);
}

#[test]
#[ignore = "needs twenty seconds, to use up its retries"]
fn a_server_that_goes_away_leaves_errors() {
    let (mut mock, project) = (Mock::start(), two_cases());
    mock.inject("Execute", &[Fault::Hang]);
    let arguments = format!("-j 1 --remote-pack 1 {}", mock.options());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| project.run(&arguments));
        wait_until("the action is sent", || mock.count("Execute") > 0);
        mock.stop();
        run.join().unwrap().exits(2).has("a=error b=error").says("the connection failed");
    });
}
