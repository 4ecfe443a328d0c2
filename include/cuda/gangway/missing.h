/* What Gangway lacks. Each name is declared, so that its use is an error that names the feature. */
#ifndef __GANGWAY_MISSING_H__
#define __GANGWAY_MISSING_H__

/* A library's header may still mention a handle, as a pointer to its struct. */
#define __T(name) typedef struct __gangway_missing *name __GANGWAY_FEATURE;
#ifdef __cplusplus
#define __C(name) __host__ __device__ cudaError_t name(...) __GANGWAY_FEATURE;
#else
#define __C(name) cudaError_t name(...) __attribute__((overloadable)) __GANGWAY_FEATURE;
#endif

#define __GANGWAY_FEATURE __GANGWAY_LACKS("textures, surfaces or CUDA arrays")
__T(cudaTextureObject_t) __T(cudaSurfaceObject_t) __T(cudaArray_t) __T(cudaArray_const_t)
__T(cudaMipmappedArray_t) __T(cudaChannelFormatDesc) __T(cudaResourceDesc) __T(cudaTextureDesc)
__T(cudaResourceViewDesc)
__C(cudaCreateTextureObject) __C(cudaDestroyTextureObject) __C(cudaCreateSurfaceObject)
__C(cudaDestroySurfaceObject) __C(cudaBindTexture) __C(cudaBindTexture2D) __C(cudaBindTextureToArray)
__C(cudaUnbindTexture) __C(cudaBindSurfaceToArray) __C(cudaMallocArray) __C(cudaMalloc3DArray)
__C(cudaMallocMipmappedArray) __C(cudaFreeArray) __C(cudaFreeMipmappedArray) __C(cudaMemcpyToArray)
__C(cudaMemcpyFromArray) __C(cudaMemcpy2DToArray) __C(cudaMemcpy2DFromArray) __C(cudaMemcpy2DToArrayAsync)
__C(cudaGetChannelDesc) __C(cudaCreateChannelDesc)
#undef __GANGWAY_FEATURE

#define __GANGWAY_FEATURE __GANGWAY_LACKS("graphs")
__T(cudaGraph_t) __T(cudaGraphExec_t) __T(cudaGraphNode_t) __T(cudaKernelNodeParams) __T(cudaMemsetParams)
__T(cudaHostNodeParams) __T(cudaGraphNodeParams) __T(cudaStreamCaptureStatus)
__C(cudaGraphCreate) __C(cudaGraphDestroy) __C(cudaGraphClone) __C(cudaGraphInstantiate)
__C(cudaGraphInstantiateWithFlags) __C(cudaGraphLaunch) __C(cudaGraphUpload) __C(cudaGraphExecDestroy)
__C(cudaGraphExecUpdate) __C(cudaGraphAddNode) __C(cudaGraphAddKernelNode) __C(cudaGraphAddMemcpyNode)
__C(cudaGraphAddMemcpyNode1D) __C(cudaGraphAddMemsetNode) __C(cudaGraphAddHostNode)
__C(cudaGraphAddEmptyNode) __C(cudaGraphAddChildGraphNode) __C(cudaGraphAddDependencies)
__C(cudaGraphGetNodes) __C(cudaGraphExecKernelNodeSetParams) __C(cudaGraphDebugDotPrint)
__C(cudaStreamBeginCapture) __C(cudaStreamEndCapture) __C(cudaStreamIsCapturing)
__C(cudaStreamGetCaptureInfo)
#undef __GANGWAY_FEATURE

#define __GANGWAY_FEATURE __GANGWAY_LACKS("graphics interoperation")
__T(cudaGraphicsResource_t) __T(cudaExternalMemory_t) __T(cudaExternalSemaphore_t)
__C(cudaGraphicsGLRegisterBuffer) __C(cudaGraphicsGLRegisterImage) __C(cudaGraphicsMapResources)
__C(cudaGraphicsUnmapResources) __C(cudaGraphicsUnregisterResource)
__C(cudaGraphicsResourceGetMappedPointer) __C(cudaGraphicsResourceSetMapFlags)
__C(cudaGraphicsSubResourceGetMappedArray) __C(cudaGLSetGLDevice) __C(cudaGLRegisterBufferObject)
__C(cudaGLMapBufferObject) __C(cudaImportExternalMemory) __C(cudaImportExternalSemaphore)
#undef __GANGWAY_FEATURE

#define __GANGWAY_FEATURE __GANGWAY_LACKS("memory or events shared between processes")
__T(cudaIpcMemHandle_t) __T(cudaIpcEventHandle_t)
__C(cudaIpcGetMemHandle) __C(cudaIpcOpenMemHandle) __C(cudaIpcCloseMemHandle) __C(cudaIpcGetEventHandle)
__C(cudaIpcOpenEventHandle)
#undef __GANGWAY_FEATURE

#define __GANGWAY_FEATURE __GANGWAY_LACKS("memory pools")
__T(cudaMemPool_t) __T(cudaMemPoolProps)
__C(cudaMemPoolCreate) __C(cudaMemPoolDestroy) __C(cudaMemPoolSetAttribute) __C(cudaMemPoolGetAttribute)
__C(cudaMemPoolTrimTo) __C(cudaMallocFromPoolAsync) __C(cudaDeviceGetDefaultMemPool)
__C(cudaDeviceGetMemPool) __C(cudaDeviceSetMemPool)
#undef __GANGWAY_FEATURE

#define __GANGWAY_FEATURE __GANGWAY_LACKS("cooperative launches or launch attributes")
__T(cudaLaunchConfig_t) __T(cudaLaunchAttribute) __T(cudaStreamAttrValue) __T(cudaAccessPolicyWindow)
__C(cudaLaunchCooperativeKernel) __C(cudaLaunchCooperativeKernelMultiDevice) __C(cudaLaunchKernelEx)
__C(cudaLaunchKernelExC) __C(cudaStreamSetAttribute) __C(cudaStreamGetAttribute)
__C(cudaCtxResetPersistingL2Cache)
#undef __GANGWAY_FEATURE

#define __GANGWAY_FEATURE __GANGWAY_LACKS("this part of CUDA's runtime API")
__C(cudaChooseDevice) __C(cudaSetValidDevices) __C(cudaInitDevice) __C(cudaDeviceGetByPCIBusId)
__C(cudaDeviceGetP2PAttribute) __C(cudaGetDriverEntryPoint) __C(cudaGetFuncBySymbol)
__C(cudaMemRangeGetAttribute) __C(cudaMemcpy3DPeer) __C(cudaMemcpy3DPeerAsync) __C(cudaStreamGetId)
__C(cudaStreamGetDevice) __C(cudaOccupancyAvailableDynamicSMemPerBlock)
#undef __GANGWAY_FEATURE

#undef __T
#undef __C

#ifdef __CUDA__
#define __GANGWAY_FEATURE __GANGWAY_LACKS("textures, surfaces or CUDA arrays")
#define __GANGWAY_FETCH(name) template <class T = float> __device__ T name(...) __GANGWAY_FEATURE;
__GANGWAY_FETCH(tex1D) __GANGWAY_FETCH(tex1Dfetch) __GANGWAY_FETCH(tex2D) __GANGWAY_FETCH(tex3D)
__GANGWAY_FETCH(tex1DLayered) __GANGWAY_FETCH(tex2DLayered) __GANGWAY_FETCH(texCubemap)
__GANGWAY_FETCH(tex2Dgather) __GANGWAY_FETCH(surf1Dread) __GANGWAY_FETCH(surf1Dwrite)
__GANGWAY_FETCH(surf2Dread) __GANGWAY_FETCH(surf2Dwrite) __GANGWAY_FETCH(surf3Dread)
__GANGWAY_FETCH(surf3Dwrite)
#undef __GANGWAY_FEATURE
#endif

#endif
