// The locks of Rust's library. zoo.h describes what this prints.
use std::io::{Read, Write};
use std::os::unix::io::FromRawFd;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, Once, RwLock};
use std::{fs, thread, time::Duration};

static PLAIN: Mutex<u32> = Mutex::new(0);
static GUARD: Mutex<u32> = Mutex::new(0);
static WRITTEN: RwLock<u32> = RwLock::new(0);
static NEVER: Condvar = Condvar::new();
static ONCE: Once = Once::new();
static SLEEPER: AtomicU32 = AtomicU32::new(0);

fn own_tid() -> u32 {
    let link = fs::read_link("/proc/thread-self").unwrap();
    link.file_name().unwrap().to_str().unwrap().parse().unwrap()
}

// Not through stdout, which is held.
fn say(line: String) {
    let mut output = std::mem::ManuallyDrop::new(unsafe { fs::File::from_raw_fd(1) });
    output.write_all(line.as_bytes()).unwrap();
}

fn await_tid(tid: &AtomicU32) -> u32 {
    while tid.load(SeqCst) == 0 {
        thread::yield_now();
    }
    tid.load(SeqCst)
}

fn exhibit(label: &str, kind: &str, holder: u32, wait: impl FnOnce() + Send + 'static) {
    let cell = Arc::new(AtomicU32::new(0));
    let theirs = cell.clone();
    thread::spawn(move || {
        theirs.store(own_tid(), SeqCst);
        wait();
    });
    let tid = await_tid(&cell);
    let path = format!("/proc/self/task/{tid}/syscall");
    while !fs::read_to_string(&path).unwrap().starts_with("202 ") {
        thread::yield_now();
    }
    say(format!("{tid} {kind} {holder} 0 {label}\n"));
}

fn main() {
    let (me, hour) = (own_tid(), Duration::from_secs(3600));
    let _held = (PLAIN.lock(), WRITTEN.write(), std::io::stdout().lock());
    let (_sender, receiver) = mpsc::channel::<u32>();
    let sleeper = thread::spawn(move || {
        ONCE.call_once(|| {
            SLEEPER.store(own_tid(), SeqCst);
            thread::sleep(hour)
        })
    });
    let sleeper_tid = await_tid(&SLEEPER);

    exhibit("lock", "mutex", me, || drop(PLAIN.lock()));
    exhibit("read", "rwlock", me, || drop(WRITTEN.read()));
    exhibit("write", "rwlock", me, || drop(WRITTEN.write()));
    exhibit("wait", "condvar", 0, || drop(NEVER.wait(GUARD.lock().unwrap())));
    exhibit("wait_timeout", "condvar", 0, move || {
        drop(NEVER.wait_timeout(GUARD.lock().unwrap(), hour))
    });
    exhibit("call_once", "once", sleeper_tid, || ONCE.call_once(|| ()));
    exhibit("barrier", "barrier", 0, || drop(Barrier::new(2).wait()));
    exhibit("println", "stdio", me, || println!("never"));
    exhibit("join", "join", sleeper_tid, || drop(sleeper.join()));
    exhibit("park", "unknown", 0, thread::park);
    exhibit("recv", "unknown", 0, move || drop(receiver.recv()));
    say("ready\n".to_string());
    std::process::exit(std::io::stdin().read(&mut [0]).is_err() as i32);
}
