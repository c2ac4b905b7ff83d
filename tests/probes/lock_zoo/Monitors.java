// The JVM's locks. zoo.h describes what this prints.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

public class Monitors {
    interface Wait {
        void run() throws Exception;
    }

    static final Object held = new Object(), never = new Object();
    static final ReentrantLock reentrant = new ReentrantLock();

    static String ownTid() throws Exception {
        return Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString();
    }

    static void exhibit(String label, String kind, String holder, Wait wait) throws Exception {
        CompletableFuture<String> tid = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            try {
                tid.complete(ownTid());
                wait.run();
            } catch (Exception error) {
                Runtime.getRuntime().halt(3);
            }
        });
        thread.start();
        String waiter = tid.get();
        while (thread.getState() == Thread.State.RUNNABLE)
            Thread.yield();
        System.out.println(String.join(" ", waiter, kind, holder, "0", label));
    }

    static synchronized void method() {}

    static synchronized void show(String me) throws Exception {
        exhibit("block", "monitor", me, () -> { synchronized (held) {} });
        exhibit("method", "monitor", me, Monitors::method);
        exhibit("Object.wait", "condvar", "0", () -> { synchronized (never) { never.wait(); } });
        // These all park the thread in the same way.
        exhibit("ReentrantLock", "unknown", me, reentrant::lock);
        exhibit("Semaphore", "unknown", "0", new Semaphore(0)::acquire);
        exhibit("sleep", "unknown", "0", () -> Thread.sleep(3_600_000));
        System.out.println("ready");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }

    public static void main(String[] arguments) throws Exception {
        reentrant.lock();
        synchronized (held) {
            show(ownTid());
        }
    }
}
