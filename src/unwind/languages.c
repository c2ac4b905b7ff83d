#include "unwind/languages.h"

#include "base/diagnostics.h"
#include "proc/threads.h"

/* A machine frame that may run Python code. */
struct host {
	size_t index; /* In the list of frames. */
	remote_ptr end;
	const struct frame *frame;
};

void languages_release(struct languages *languages)
{
	buffer_release(&languages->found);
	buffer_release(&languages->hosts);
	free(languages->merged.frames);
}

void languages_begin(struct languages *languages, const struct walk *walk, pid_t tid, bool has_heap)
{
	languages->look = (struct look){walk->cursor.stack->memory, walk->space, tid};
	languages->has_heap = has_heap;
	languages->first_sp = walk->sp;
	languages->met = 0;
	languages->is_in_java = false;
	languages->go_callback = 0;
	languages->hosts.length = 0;
}

static const struct frame *frame_in(const struct look *look, const struct frame *host,
				    enum frame_kind kind, const struct language_frame *found)
{
	return frame_pool_get(&address_space_modules(look->space)->frames,
			      &(struct frame){.module = host->module,
					      .offset = host->offset,
					      .symbol = found->function,
					      .file = found->file,
					      .line = found->file ? found->line : 0,
					      .inlined = true,
					      .kind = kind});
}

static void add_found(const struct look *look, struct bytes found, const struct frame *host,
		      enum frame_kind kind, struct frame_list *list)
{
	for (size_t at = 0; at < found.length; at += sizeof(struct language_frame))
		frame_list_add(list, frame_in(look, host, kind,
					      (const struct language_frame *)(found.data + at)));
}

/* The machine frame follows those that it runs, unless it has nothing to add. */
static void add_with_host(struct languages *languages, const struct walk *walk,
			  const struct site *site, enum frame_kind kind, bool may_drop_host,
			  struct frame_list *list)
{
	size_t count = list->count;

	if (site->is_generated && !address_space_may_name_generated(walk->space))
		frame_list_add(list, site->frames[0]);
	else
		walk_add_frames(walk, site, list);

	const struct frame *host = list->frames[list->count - 1];

	list->count = count;
	add_found(&languages->look, buffer_bytes(&languages->found), host, kind, list);
	if (host->symbol || !may_drop_host)
		frame_list_add(list, host);
}

static remote_ptr frame_pointer_of(const struct walk *walk)
{
	uint64_t fp;

	return cursor_get(&walk->cursor, walk->cursor.registers.fp, &fp) ? fp : 0;
}

/* Java */

static bool leave_java(struct languages *languages, struct jvm *jvm, struct walk *walk,
		       const struct site *site, struct frame_list *list, enum walk_result *result)
{
	struct java_position position = {walk->ip, walk->sp, frame_pointer_of(walk),
					 walk->arrival == ARRIVAL_INTERRUPTED};

	if (!languages->is_in_java)
		jvm_begin_walk(jvm, &languages->look);
	languages->found.length = 0;

	enum java_step step = jvm_step(jvm, &languages->look, &position, &languages->found);

	if (step == JAVA_ELSEWHERE)
		return false;
	languages->met |= 1U << RUNTIME_JAVA;
	languages->is_in_java |= step != JAVA_STUCK || languages->found.length;
	add_with_host(languages, walk, site, FRAME_JAVA,
		      languages->found.length || step == JAVA_STEPPED_UNSEEN, list);
	*result = WALK_STEPPED;
	/* In an epilogue, the frame is no longer of its usual size. */
	if (walk->arrival == ARRIVAL_INTERRUPTED && walk_step_if_returning(walk))
		return true;
	if (step == JAVA_STUCK)
		*result = WALK_STUCK;
	else
		walk_jump(walk, position.ip, position.sp, position.fp);
	return true;
}

/* /proc does not give a sleeping thread's frame pointer, but the JVM has noted its last frame. */
bool languages_get_past(struct languages *languages, struct walk *walk)
{
	const struct look *look = &languages->look;
	struct runtimes *runtimes = runtimes_known(look->space);
	struct java_position position;

	if (!runtimes || !runtimes->jvm || !languages->has_heap || languages->is_in_java ||
	    !jvm_last_position(runtimes->jvm, look, proc_own_id(look->tid, "NSpid"), &position) ||
	    position.sp < walk->sp)
		return false;
	jvm_begin_walk(runtimes->jvm, look);
	languages->is_in_java = true;
	walk_jump(walk, position.ip, position.sp, position.fp);
	return true;
}

/* JavaScript */

/* After a deoptimization, a return address need not follow a call. */
static enum walk_result leave_javascript(struct languages *languages, struct v8 *v8,
					 struct walk *walk, const struct site *site,
					 struct frame_list *list)
{
	const struct cursor *cursor = &walk->cursor;
	const uint64_t word = cursor->word_size;
	remote_ptr fp = frame_pointer_of(walk), caller_fp, caller_ip;
	bool has_called = walk->arrival == ARRIVAL_RETURN;
	struct language_frame found;

	languages->met |= 1U << RUNTIME_JAVASCRIPT;
	languages->found.length = 0;
	if (fp >= walk->sp + 2 * word &&
	    v8_describe_frame(v8, &languages->look, walk->ip, fp, has_called && !site->is_generated,
			      &found))
		buffer_add(&languages->found, &found, sizeof found);
	add_with_host(languages, walk, site, FRAME_JAVASCRIPT, languages->found.length, list);
	if (fp < walk->sp || fp % word || !cursor_read_word(cursor, fp, &caller_fp) ||
	    !cursor_read_return_address(cursor, fp + word, &caller_ip) ||
	    !address_space_find(walk->space, caller_ip))
		return WALK_STUCK;
	walk_jump(walk, caller_ip, fp + 2 * word, caller_fp);
	walk->sp_is_too_low = cursor->registers.link;
	return WALK_STEPPED;
}

/* Go */

static enum walk_result leave_by_rule(struct walk *walk, const struct site *site)
{
	return walk_step(walk, &(struct site){.way_out = WAY_READ_RULE, .rule = site->rule})
		       ? WALK_STEPPED
		       : WALK_STUCK;
}

static enum walk_result leave_go_callback(struct languages *languages, struct walk *walk,
					  const struct site *site)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t current = 0;

	cursor_get(cursor, arch_of(cursor->registers.abi)->runtimes.goroutine_register, &current);
	walk->sp = languages->go_callback =
		go_find_callback(&languages->look, current, languages->go_callback);
	cursor_set(cursor, cursor->registers.sp, walk->sp);
	return leave_by_rule(walk, site);
}

static enum walk_result leave_go_switch(const struct look *look, struct walk *walk,
					const struct site *site)
{
	const struct arch *arch = arch_of(walk->cursor.registers.abi);
	struct cursor *cursor = &walk->cursor;
	struct go_position left;
	uint64_t current = 0;

	cursor_get(cursor, arch->runtimes.goroutine_register, &current);
	if (site->way_out == WAY_GO_FOREIGN_CALL ? !go_undo_cgo_switch(look, walk->sp, &left)
						 : !go_find_user_goroutine(look, current, &left))
		return WALK_STUCK;
	/* It has let its goroutine go, and is the scheduler now. */
	if (!left.sp)
		return WALK_ENDED;
	if (site->way_out == WAY_GO_GROWTH) {
		if (left.goroutine == current || !arch->follows_call(look->memory, left.ip))
			return WALK_STUCK;
		walk_jump(walk, left.ip, left.sp, 0);
		/* The function that needs more stack has no frame yet. */
		if (cursor->registers.link) {
			cursor_set(cursor, cursor->registers.link,
				   go_saved_link(look, left.goroutine));
			walk->has_no_frame = true;
		}
		cursor_set(cursor, arch->runtimes.goroutine_register, left.goroutine);
		return WALK_STEPPED;
	}
	if (left.goroutine != current || site->way_out == WAY_GO_FOREIGN_CALL)
		cursor_set(cursor, cursor->registers.sp, walk->sp = left.sp);
	if (left.goroutine)
		cursor_set(cursor, arch->runtimes.goroutine_register, left.goroutine);
	return leave_by_rule(walk, site);
}

/* Python */

static enum walk_result leave_python(struct languages *languages, struct walk *walk,
				     const struct site *site, struct frame_list *list)
{
	struct host host = {list->count, UINT64_MAX, site->frames[site->frame_count - 1]};
	enum walk_result result = walk_leave_frame(walk, site, list);

	if (result == WALK_STEPPED)
		host.end = walk->sp;
	buffer_add(&languages->hosts, &host, sizeof host);
	return result;
}

/* Frames that the walk did not reach come last, in the interpreter at no address. */
static void merge_python(struct languages *languages, const struct frame *beyond,
			 struct frame_list *list)
{
	const struct language_frame *found = (const struct language_frame *)languages->found.data;
	const struct host *hosts = (const struct host *)languages->hosts.data;
	size_t found_count = languages->found.length / sizeof *found,
	       host_count = languages->hosts.length / sizeof *hosts;
	struct frame_list *merged = &languages->merged;
	size_t next = 0, copied = 0;

	merged->count = 0;
	for (size_t i = 0; i <= host_count; i++) {
		while (copied < (i < host_count ? hosts[i].index : list->count))
			frame_list_add(merged, list->frames[copied++]);
		for (; next < found_count &&
		       (i < host_count ? found[next].anchor < hosts[i].end : beyond != NULL);
		     next++)
			frame_list_add(merged, frame_in(&languages->look,
							i < host_count ? hosts[i].frame : beyond,
							FRAME_PYTHON, &found[next]));
	}
	SWAP(*merged, *list);
}

static bool find_interpreter(const struct look *look, struct frame *frame)
{
	struct library library;

	if (!library_at(look, runtimes_known(look->space)->code[RUNTIME_PYTHON], &library))
		return false;
	*frame = (struct frame){.module = library.module->path};
	return true;
}

void languages_end(struct languages *languages, const struct walk *walk, enum stack_end end,
		   struct frame_list *list)
{
	const struct look *look = &languages->look;
	struct runtimes *runtimes = runtimes_known(look->space);
	struct stack_range stack = {languages->first_sp, walk->sp};
	struct region region;
	struct frame interpreter;

	if (!runtimes || !runtimes->python || !languages->has_heap ||
	    (end == STACK_COMPLETE && !languages->hosts.length))
		return;
	/* A handler of a signal may have run on another stack. */
	if ((end != STACK_COMPLETE || walk->signal_frames) &&
	    address_space_region(look->space, walk->sp, &region, NULL))
		stack = (struct stack_range){region.start, region.end};
	languages->found.length = 0;
	python_list_frames(runtimes->python, look, stack, &languages->found);
	if (languages->found.length)
		merge_python(languages,
			     end == STACK_BROKEN && find_interpreter(look, &interpreter)
				     ? &interpreter
				     : NULL,
			     list);
}

void languages_add_python(const struct look *look, struct bytes found, struct frame_list *list)
{
	struct frame interpreter;

	if (find_interpreter(look, &interpreter))
		add_found(look, found, &interpreter, FRAME_PYTHON, list);
}

static void excuse(struct languages *languages, enum runtime_kind kind)
{
	if (kind && kind != RUNTIME_GO && !(languages->excused >> kind & 1))
		say("%s frames are not shown with --no-stop, nor in samples: they can be read only "
		    "while a thread stands still",
		    runtime_name(kind));
	languages->excused |= 1U << kind;
}

enum walk_result languages_leave_frame(struct languages *languages, struct walk *walk,
				       const struct site *site, struct frame_list *list)
{
	const struct look *look = &languages->look;
	enum abi abi = walk->cursor.registers.abi;
	enum walk_result result;

	if (!languages->has_heap)
		excuse(languages, site->runtime);
	/* A JVM fills in its tables after its first calls, but before it generates code. */
	if (!languages->has_heap || abi != arch_of(abi)->native || site->runtime == RUNTIME_JAVA)
		return walk_leave_frame(walk, site, list);
	if (site->runtime && !(languages->met >> site->runtime & 1))
		runtimes_note(look, site->runtime, walk->ip - 1);
	languages->met |= site->runtime ? 1U << site->runtime : 0;

	struct runtimes *runtimes =
		site->runtime ? runtimes_known(look->space) : runtimes_search_for(look, walk->ip);

	if (site->runtime == RUNTIME_PYTHON)
		return leave_python(languages, walk, site, list);
	if (site->is_generated && runtimes->jvm &&
	    leave_java(languages, runtimes->jvm, walk, site, list, &result))
		return result;
	if (runtimes->v8 && (site->is_generated ? site->way_out == WAY_UNKNOWN
						: site->runtime == RUNTIME_JAVASCRIPT &&
							  site->way_out == WAY_FRAME_POINTER))
		return leave_javascript(languages, runtimes->v8, walk, site, list);
	if (site->way_out < WAY_GO_SYSTEM_STACK || site->way_out > WAY_GO_FOREIGN_CALL)
		return walk_leave_frame(walk, site, list);
	walk_add_frames(walk, site, list);
	return site->way_out == WAY_GO_CALLBACK ? leave_go_callback(languages, walk, site)
						: leave_go_switch(look, walk, site);
}
