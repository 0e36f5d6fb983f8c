//! Instances, platforms, credentials and TLS.

use std::process::Command;

use bazel_remote_apis::build::bazel::remote::execution::v2::Action;
use prost::Message;
use tonic::transport::{Certificate, Identity, ServerTlsConfig};

use crate::mock::{BATCH_LIMIT, Mock};
use crate::support::{Project, Run, SH};
use crate::two_cases;

#[test]
fn the_instance_and_the_sorted_platform_reach_the_server() {
    let (mock, project) = (Mock::start(), two_cases());
    project.write("tests/a.sh", format!("echo a #{}", " ".repeat(BATCH_LIMIT)));
    mock.state().instance = "team/main".into();
    mock.run(&project, "").exits(2).says("no such instance");
    mock.run(&project, "--remote-instance team/main --remote-platform pool=a=b --remote-platform ISA=x86")
        .exits(0);
    let state = mock.state();
    let action =
        Action::decode(&state.blobs[state.executions[0].action_digest.as_ref().unwrap()][..]).unwrap();
    let properties = action.platform.unwrap().properties;
    let pairs: Vec<_> = properties.iter().map(|property| (&*property.name, &*property.value)).collect();
    assert_eq!(pairs, [("ISA", "x86"), ("pool", "a=b")]);
}

#[track_caller]
fn keeps_secret(run: &Run, secret: &str) {
    run.never_says(secret);
    assert!(!run.report.to_string().contains(secret));
}

#[test]
fn a_credential_goes_into_headers_and_nowhere_else() {
    let mock = Mock::start();
    let project = Project::new(&format!("{SH}pass_env = ['CROSS*', 'TOKEN']\n"), "-- tests/a.sh --\nenv\n");
    mock.state().credential = Some("Bearer right-token".into());
    let with = |token: &str| {
        let header = format!("x-team: qa\nAuthorization=Bearer {token}");
        let run =
            project.run_with(&mock.options(), &[("CROSSCHECK_REMOTE_HEADER", &header), ("TOKEN", token)]);
        keeps_secret(&run, token);
        run
    };
    mock.run(&project, "").exits(2).says("the credentials are missing or wrong");
    with("wrong-token").exits(2).says("the credentials are missing or wrong").says("Bearer ***");
    with("right-token").has("a=fail").says("`TOKEN` is kept from the workers");
    assert!(!mock.has_seen("right-token"));
}

#[test]
fn bad_settings_are_named_without_quoting_a_credential() {
    let (mock, project) = (Mock::start(), two_cases());
    let address = mock.url.trim_start_matches("grpc://");
    for (arguments, message) in [
        (format!("--remote {address}"), "write grpc://HOST:PORT"),
        (format!("--remote grpc://{address}/main"), "`--remote-instance`"),
        (format!("--remote grpc://me:hunter2@{address}"), "cannot hold a credential"),
        (format!("--remote grpc://{address} --remote-header hunter2"), "is not NAME=VALUE"),
        (format!("--remote grpc://{address} --remote-header 'a b=hunter2'"), "is not NAME=VALUE"),
        (format!("--remote grpc://{address} --remote-platform linux"), "`linux` is not NAME=VALUE"),
        (format!("--remote grpc://{address} --remote-ca tool"), "does not use TLS"),
        (format!("--remote grpcs://{address} --remote-ca none.pem"), "none.pem"),
        (format!("--remote grpc://{address} --remote-executor nothing"), "nothing"),
    ] {
        keeps_secret(project.run(&arguments).exits(2).says(message), "hunter2");
    }
}

/// Writes a self-signed `keys/NAME.pem` and its `keys/NAME.key`.
fn certify(project: &Project, name: &str) -> Identity {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
         -out keys/{name}.pem -keyout keys/{name}.key"
    );
    Run::of(Command::new("openssl").args(arguments.split_whitespace()).current_dir(&project.root)).exits(0);
    Identity::from_pem(project.read(&format!("keys/{name}.pem")), project.read(&format!("keys/{name}.key")))
}

#[test]
#[ignore = "needs openssl"]
fn tls_checks_both_ends() {
    let project = Project::new(
        &SH.replace("[suite", "inputs = 'keys'\n[suite"),
        "-- tests/a.sh --\n-- keys/about --\n",
    );
    let [server, ..] = ["server", "client", "stranger"].map(|name| certify(&project, name));
    let clients = Certificate::from_pem(project.read("keys/client.pem"));
    let mock = Mock::with_tls(ServerTlsConfig::new().identity(server).client_ca_root(clients));
    let run = |ca: &str, own: &str| {
        mock.run(
            &project,
            &format!("--remote-ca keys/{ca}.pem --remote-cert keys/{own}.pem --remote-key keys/{own}.key"),
        )
    };
    run("stranger", "client").exits(2).says("certificate");
    run("server", "stranger").exits(2).says("the connection failed");
    mock.run(&project, "--remote-ca keys/server.pem").exits(2).says("the connection failed");
    project.run(&format!("--remote {}", mock.url.replace("grpcs", "grpc"))).exits(2);
    assert!(mock.state().calls.is_empty());
    run("server", "client").exits(0).has("a=pass");
    assert!(
        mock.has_seen(&project.read("keys/client.pem")) && !mock.has_seen(&project.read("keys/client.key"))
    );
}
