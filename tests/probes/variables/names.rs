//! Locks wherever Rust can put them. A wait on a Condvar can time out at once; a Mutex needs a holder.
use std::ffi::CStr;
use std::os::raw::c_char;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

extern "C" {
    fn access(path: *const c_char, mode: i32) -> i32;
}

#[derive(Default)]
struct Queue {
    items: Mutex<u64>,
    ready: Condvar,
    spare: Option<Box<Queue>>,
    lanes: Vec<Condvar>,
}

static COUNTER: Mutex<u32> = Mutex::new(0);
static SIGNALS: [Condvar; 3] = [Condvar::new(), Condvar::new(), Condvar::new()];
static SHARED: Mutex<Option<Arc<Queue>>> = Mutex::new(None);

fn expect(name: &[u8]) {
    unsafe { access(CStr::from_bytes_with_nul(name).unwrap().as_ptr(), 0) };
}

#[inline(never)]
fn check(wanted: &Condvar, name: &[u8]) {
    expect(name);
    let _ = wanted.wait_timeout(COUNTER.lock().unwrap(), Duration::from_nanos(1));
}

fn check_mutex<T: Send>(wanted: &Mutex<T>, name: &[u8]) {
    let call = format!("/proc/self/task/{}/syscall", std::process::id());
    let is_held = std::sync::atomic::AtomicBool::new(false);
    let order = std::sync::atomic::Ordering::SeqCst;

    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _held = wanted.lock();
            is_held.store(true, order);
            while !std::fs::read_to_string(&call).unwrap().starts_with("202 ") {
                std::thread::yield_now();
            }
        });
        while !is_held.load(order) {
            std::thread::yield_now();
        }
        expect(name);
        drop(wanted.lock());
    });
}

fn main() {
    check_mutex(&COUNTER, b"names::COUNTER\0");
    check(&SIGNALS[1], b"names::SIGNALS[1]\0");

    let lanes = vec![Condvar::new(), Condvar::new()];
    let shared = Arc::new(Queue { spare: Some(Box::default()), lanes, ..Queue::default() });
    *SHARED.lock().unwrap() = Some(shared.clone());
    check_mutex(&shared.items, b"names::SHARED.items\0");
    check(&shared.spare.as_ref().unwrap().ready, b"names::SHARED.spare.ready\0");
    check(&shared.lanes[1], b"names::SHARED.lanes[1]\0");

    let pair = Arc::new((Mutex::new(false), Condvar::new()));
    check(&pair.1, b"pair.1\0");

    let on_stack = Queue::default();
    check(&on_stack.ready, b"on_stack.ready\0");
}
