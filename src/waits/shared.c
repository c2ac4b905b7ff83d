/* Waits for a SysV semaphore, or on a futex in shared memory. Neither has a list of holders. */
#include "facts/pids.h"
#include "locks/futex_wait.h"
#include "proc/maps.h"
#include "proc/namespace.h"
#include "proc/threads.h"
#include "waits/search.h"

#include <dirent.h>
#include <sys/sem.h>
#include <unistd.h>

#define SEMAPHORE_OPERATION_LIMIT 64

struct semaphore_question {
	int id;
	struct sembuf operations[SEMAPHORE_OPERATION_LIMIT];
	size_t count;
	/* The first that cannot be done, or NULL. */
	const struct sembuf *blocked;
	int value;
	pid_t last_user;
	struct semid_ds set;
};

static void ask_about_semaphores(void *context)
{
	struct semaphore_question *question = context;

	if (semctl(question->id, 0, IPC_STAT, &question->set) < 0)
		return;
	for (size_t i = 0; i < question->count && !question->blocked; i++) {
		const struct sembuf *operation = &question->operations[i];

		question->value = semctl(question->id, operation->sem_num, GETVAL);
		question->last_user = semctl(question->id, operation->sem_num, GETPID);
		if (operation->sem_op ? question->value + operation->sem_op < 0 : question->value)
			question->blocked = operation;
	}
}

static bool run_same_program(pid_t a, pid_t b)
{
	AUTO_BUFFER struct buffer first = {0};
	AUTO_BUFFER struct buffer second = {0};

	return proc_read_link(a, "exe", &first) == 0 && proc_read_link(b, "exe", &second) == 0 &&
	       strcmp(buffer_string(&first), buffer_string(&second)) == 0;
}

/* Those that are likely to know the set's id. */
static void add_fellows(struct search *search, struct resource *resource)
{
	const struct census_process *self = census_process(search->census, search->waiter->process);

	MAP_FOR_EACH(census_processes(search->census), struct census_process, other) {
		if (self && other->is.session == self->is.session &&
		    run_same_program(self->viewer, other->viewer))
			resource_add_holder(search, resource, other->is.pid);
	}
}

/* Anyone may post to it. So only one that is used as a lock, and that another has taken, is held.
 */
void find_semaphore(struct search *search)
{
	const struct call *call = search->call;
	struct semaphore_question question = {
		.id = (int)call->args[0],
		.count = min_u64((uint32_t)call->args[2], SEMAPHORE_OPERATION_LIMIT)};
	struct resource *resource = search_add(search, RESOURCE_SEMAPHORE, -1, NULL, NULL);

	resource->figures[0] = question.id;
	if (search_read(search, call_argument(call, ARG_SEMAPHORE_OPERATIONS), question.operations,
			question.count * sizeof *question.operations))
		proc_work_in_namespace(search->waiter->tid, "ns/ipc", ask_about_semaphores,
				       &question);
	if (!question.blocked) {
		resource->escapes = ESCAPE_UNSEEN_HOLDER;
		return;
	}
	resource->figures[1] = question.blocked->sem_num;
	resource->figures[2] = question.value;
	if (question.last_user > 0)
		resource_add_holder(search, resource, question.last_user);
	if (question.last_user <= 0 || question.last_user == search->waiter->process ||
	    !(question.blocked->sem_flg & SEM_UNDO || question.set.sem_perm.__key == IPC_PRIVATE)) {
		resource->escapes = ESCAPE_ANYONE;
		return;
	}
	add_fellows(search, resource);
	resource_note_unseen_holders(search, resource, question.set.sem_perm.cuid);
}

/* sem_open maps a file that it then links under the semaphore's name, so it always looks deleted.
 */
static bool has_name(const struct search *search, const struct region *region, const char *mapped)
{
	AUTO_BUFFER struct buffer path = {0};
	struct bytes name = bytes_of(mapped);

	if (!bytes_remove_suffix(&name, DELETED_MARK) || !bytes_remove_prefix(&name, "/dev/shm/"))
		return strcmp(mapped, "/dev/zero" DELETED_MARK) != 0;

	DIR *folder = proc_open_folder(proc_path(&path, search->waiter->tid, "root/dev/shm"));
	bool is_linked = !folder;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		is_linked |= entry->d_ino == region->inode;
	if (folder)
		closedir(folder);
	return is_linked;
}

void find_shared_futex(struct search *search)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	struct futex_wait wait;
	struct region region;

	if (!futex_wait_of(search->call, search->waiter->source, &wait) || wait.is_private ||
	    proc_read(search->waiter->tid, "maps", &listing) < 0 ||
	    !maps_search(&listing, wait.word, &region, &name) || !region.shared)
		return;

	struct resource *resource =
		search_add(search, RESOURCE_SHARED_FUTEX, -1, buffer_string(&name), NULL);

	for (const struct holding *each =
		     census_mappings_of(search->census, region.device, region.inode);
	     each; each = each->next)
		resource_add_holder(search, resource, each->process->is.pid);
	resource_note_unseen_holders(search, resource, geteuid());
	resource_note_own_handlers(search, resource);
	if (wait.has_timeout)
		resource->escapes |= ESCAPE_TIMEOUT;
	/* Memory that has a name or an id can be mapped by a process that has yet to start. */
	if (wait.form >= FUTEX_FORM_OTHER || has_name(search, &region, buffer_string(&name)))
		resource->escapes |= ESCAPE_ANYONE;
}
