/* Two threads that take two monitors in opposite orders. */
public class Stuck {
    static class Account {}

    static final java.util.concurrent.Phaser bothHold = new java.util.concurrent.Phaser(2);

    static void cross(Account held, Account wanted) {
        synchronized (held) {
            bothHold.arriveAndAwaitAdvance();
            synchronized (wanted) {}
        }
    }

    public static void main(String[] arguments) {
        Account a = new Account(), b = new Account();
        new Thread(() -> cross(a, b), "the teller on the left").start();
        new Thread(() -> cross(b, a), "the teller on the right").start();
        System.gc();
        System.out.println("ready");
    }
}
