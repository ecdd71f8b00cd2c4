/* A stand-in for libcupti. It has one subscriber at a time, and a record for each launch of "spin".
 */
#include <cupti.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool is_enabled;
static uint8_t *buffer;
static size_t capacity, used;

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	*timestamp = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
	*id = stream ? (uint32_t)(uintptr_t)stream : 7;
	return context && !per_thread ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
	(void)flags;
	if (buffer)
		complete(NULL, 0, buffer, capacity, used);
	buffer = NULL;
	used = 0;
	return CUPTI_SUCCESS;
}

/* The stand-in driver calls this for a new stream, and with a name for a launch. */
static void observe(CUcontext context, CUstream stream, const char *kernel, uint64_t ns)
{
	CUpti_ActivityKernel9 record = { .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
					 .name = kernel };
	uint64_t now;
	uint32_t id;
	size_t most_records;

	if (!kernel && subscriber)
		subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_STREAM_CREATED,
			   &(CUpti_ResourceData){ .context = context,
						  .resourceHandle.stream = stream });
	if (!kernel || !is_enabled)
		return;
	cuptiGetTimestamp(&now);
	cuptiGetStreamIdEx(context, stream, 0, &id);
	record.start = now;
	record.end = now + ns;
	record.streamId = id;
	if (used + sizeof record > capacity)
		cuptiActivityFlushAll(0);
	if (!buffer)
		request(&buffer, &capacity, &most_records);
	memcpy(buffer + used, &record, sizeof record);
	used += sizeof record;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
	if (subscriber)
		return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
	*(__typeof__(&observe) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "standin_observer") =
		observe;
	subscriber = callback;
	*handle = data;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
	(void)handle;
	subscriber = NULL;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
					   CUpti_BuffersCallbackCompleteFunc completed)
{
	request = requested;
	complete = completed;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
	is_enabled |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
	is_enabled &= kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t size, CUpti_Activity **record)
{
	*record = (void *)(*record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : records);
	return (uint8_t *)*record < records + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
	(void)context;
	(void)stream;
	*dropped = 0;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
				CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	(void)handle;
	return enable && domain == CUPTI_CB_DOMAIN_RESOURCE && id ? CUPTI_SUCCESS
								  : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityFlushPeriod(uint32_t milliseconds)
{
	(void)milliseconds;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
	*text = result ? "an error" : "success";
	return CUPTI_SUCCESS;
}
