// Locks wherever C++ can put them.
#include "expect.h"

#include <array>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

struct Lockable {
	std::timed_mutex guard;
};

struct Counted {
	virtual ~Counted() = default;
	long count = 0;
};

struct Account : Counted, Lockable {
	std::mutex mu;
	std::condition_variable changed;
	std::atomic<int> state{0};
	static std::mutex registry;

	APART void transfer()
	{
		expect("this->changed");
		std::unique_lock<std::mutex> held(mu);
		changed.wait_until(held, std::chrono::system_clock::from_time_t(1));
		KEEP(this);
	}
};

std::mutex Account::registry;

namespace bank {
namespace {
std::mutex hidden;
}
Account vault;
std::array<std::mutex, 4> stripes;
std::pair<long, std::mutex> counted;
std::optional<Account> maybe;
} // namespace bank

std::unique_ptr<Account> g_owned;
std::shared_ptr<Account> g_shared;
std::vector<Account> g_accounts(3);
std::vector<std::unique_ptr<Account>> g_pointers;

#define CHECK_STD(mutex, name) CHECK((mutex).native_handle(), name)

APART static void by_reference(Account &account)
{
	CHECK_STD(account.mu, "account.mu");
	KEEP(&account);
}

APART static void *opaque()
{
	return new Account;
}

int main()
{
	CHECK_STD(bank::hidden, "bank::hidden");
	CHECK_STD(bank::vault.mu, "bank::vault.mu");
	CHECK_STD(bank::vault.guard, "bank::vault.guard");
	CHECK_WORD(&bank::vault.state, "bank::vault.state");
	CHECK_STD(bank::stripes[3], "bank::stripes[3]");
	CHECK_STD(bank::counted.second, "bank::counted.second");
	CHECK_STD(bank::maybe.emplace().mu, "bank::maybe.mu");
	CHECK_STD(Account::registry, "Account::registry");

	g_owned = std::make_unique<Account>();
	CHECK_STD(g_owned->mu, "g_owned->mu");
	g_shared = std::make_shared<Account>();
	CHECK_STD(g_shared->guard, "g_shared->guard");
	CHECK_STD(g_accounts[2].mu, "g_accounts[2].mu");
	g_pointers.resize(2);
	g_pointers[1] = std::make_unique<Account>();
	CHECK_STD(g_pointers[1]->mu, "g_pointers[1]->mu");

	by_reference(*static_cast<Account *>(opaque()));
	static_cast<Account *>(opaque())->transfer();
	[captured = static_cast<Account *>(opaque())]() APART {
		CHECK_STD(captured->mu, "captured->mu");
		KEEP(captured);
	}();

	auto local = std::make_shared<Account>();
	CHECK_STD(local->mu, "local->mu");
	KEEP(&local);

	Account on_stack;
	CHECK_STD(on_stack.mu, "on_stack.mu");
}
