#include "src/record/budget.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "src/guest/config.h"
#include "src/record/fold.h"
#include "src/record/status.h"

#define LARGEST_PACKET (1U << 20)
/* The metadata and the status stream. */
#define FIXED_BYTES (64U << 10)

static struct {
	pthread_mutex_t mutex;
	pthread_cond_t fold_ended;
	uint64_t limit;
	uint64_t used; /* less what folding has written */
	bool past_start_up;
	struct gjt_writer *writers, *idle;
	_Atomic uint32_t writer_count;
} budget;

void gjt_budget_start(void)
{
	memset(&budget, 0, sizeof budget);
	pthread_mutex_init(&budget.mutex, NULL);
	pthread_cond_init(&budget.fold_ended, NULL);
	budget.limit = (uint64_t)gjt_config()->max_size;
	budget.used = FIXED_BYTES;
	gjt_fold_start(budget.limit / 4);
}

static struct gjt_writer *new_writer(void)
{
	struct gjt_writer *writer = aligned_alloc(_Alignof(struct gjt_writer), sizeof *writer);

	if (!writer)
		return NULL;
	const uint32_t id = GJT_TOTALS_STREAM + 1 + 2 * budget.writer_count++;

	*writer = (struct gjt_writer){ .stream.id = id, .kept.id = id + 1, .next = budget.writers };
	budget.writers = writer;
	return writer;
}

struct gjt_writer *gjt_budget_acquire_writer(void)
{
	pthread_mutex_lock(&budget.mutex);
	struct gjt_writer *writer = budget.idle;

	if (writer)
		budget.idle = writer->next_idle;
	else
		writer = new_writer();
	pthread_mutex_unlock(&budget.mutex);
	return writer;
}

void gjt_budget_release_writer(struct gjt_writer *writer)
{
	pthread_mutex_lock(&budget.mutex);
	writer->next_idle = budget.idle;
	budget.idle = writer;
	pthread_mutex_unlock(&budget.mutex);
}

/* A packet that is being written cannot be folded, so all of those must stay a small part. */
size_t gjt_budget_largest_packet(void)
{
	const uint64_t share = budget.limit / (16 + 8 * (uint64_t)budget.writer_count);

	return share < LARGEST_PACKET ? share : LARGEST_PACKET;
}

/* The stream with the most gives way, so a thread that spins does not push out the others. Threads
 * that are about as busy each take their own, and so do not wait for each other. */
static struct gjt_writer *choose_victim(struct gjt_writer *own)
{
	struct gjt_writer *largest = budget.writers;

	for (struct gjt_writer *writer = largest; writer; writer = writer->next)
		if (writer->foldable_bytes > largest->foldable_bytes)
			largest = writer;
	if (!largest || !largest->foldable_bytes)
		return NULL;
	return own && own->foldable_bytes >= largest->foldable_bytes / 2 ? own : largest;
}

/* Lets go of the lock meanwhile. Returns the emptied packet, or NULL. */
static struct gjt_ctf_packet *fold_oldest(struct gjt_writer *victim)
{
	struct gjt_sifting *sifting = gjt_fold_begin();

	victim->is_being_folded = true;
	pthread_mutex_unlock(&budget.mutex);

	struct gjt_ctf_packet *packet =
		sifting && gjt_sift(sifting, victim->stream.id, victim->oldest_packet)
			? sifting->packet
			: NULL;

	pthread_mutex_lock(&budget.mutex);
	if (packet)
		gjt_fold_commit(sifting, &victim->kept);
	gjt_fold_free(sifting);
	victim->is_being_folded = false;
	pthread_cond_broadcast(&budget.fold_ended);
	return packet;
}

static bool fits(uint64_t bytes)
{
	return budget.used + gjt_fold_bytes() + bytes <= budget.limit;
}

int gjt_budget_reserve(uint64_t bytes, struct gjt_writer *own, struct gjt_spare_packet *spare)
{
	if (bytes > budget.limit / 2)
		return -EFBIG;
	pthread_mutex_lock(&budget.mutex);
	for (struct gjt_writer *victim; !fits(bytes) && (victim = choose_victim(own));) {
		if (victim->is_being_folded) {
			pthread_cond_wait(&budget.fold_ended, &budget.mutex);
			continue;
		}

		struct gjt_ctf_packet *packet = fold_oldest(victim);

		if (!packet)
			break;

		const uint64_t size = packet->packet_bits / CHAR_BIT;

		victim->foldable_bytes -= size;
		gjt_packet_retire(packet, victim->oldest_packet++, size == bytes ? spare : NULL);
		/* A spare keeps its room, and no more is needed. */
		if (size == bytes && spare && spare->mapped)
			bytes = 0;
		else
			budget.used -= size;
	}

	const bool granted = !bytes || fits(bytes);

	if (granted)
		budget.used += bytes;
	budget.past_start_up |= budget.used > FIXED_BYTES + budget.limit / 8;
	pthread_mutex_unlock(&budget.mutex);
	return granted ? 0 : -EFBIG;
}

void gjt_budget_refund(uint64_t bytes)
{
	pthread_mutex_lock(&budget.mutex);
	budget.used -= bytes;
	pthread_mutex_unlock(&budget.mutex);
}

void gjt_budget_packet_closed(struct gjt_writer *writer, size_t bytes)
{
	pthread_mutex_lock(&budget.mutex);
	if (budget.past_start_up)
		writer->foldable_bytes += bytes;
	else
		writer->oldest_packet++;
	pthread_mutex_unlock(&budget.mutex);
}
