! OpenACC's routines and constants, in both source forms. The module
! openacc has the same. Lengths and queues are integers of any kind.
      integer(4), parameter :: openacc_version = 202211
      integer(4), parameter :: acc_device_kind = 4
      integer(4), parameter :: acc_handle_kind = 4
      integer(4), parameter :: acc_device_property_kind = 4
      integer(4), parameter :: acc_device_property = 4
      integer(4), parameter :: acc_device_none = 0
      integer(4), parameter :: acc_device_default = 1
      integer(4), parameter :: acc_device_host = 2
      integer(4), parameter :: acc_device_not_host = 3
      integer(4), parameter :: acc_device_nvidia = 4
      integer(4), parameter :: acc_device_multicore = 5
      integer(4), parameter :: acc_device_emulator = 6
      integer(4), parameter :: acc_device_radeon = 7
      integer(4), parameter :: acc_device_xeonphi = 8
      integer(4), parameter :: acc_device_opencl = 9
      integer(4), parameter :: acc_device_current = 10
      integer(4), parameter :: acc_property_memory = 1
      integer(4), parameter :: acc_property_free_memory = 2
      integer(4), parameter :: acc_property_shared_memory_support = 3
      integer(4), parameter :: acc_property_name = 65537
      integer(4), parameter :: acc_property_vendor = 65538
      integer(4), parameter :: acc_property_driver = 65539
      integer(4), parameter :: acc_async_noval = -1
      integer(4), parameter :: acc_async_sync = -2
      integer(4), parameter :: acc_async_default = -3

      abstract interface
      subroutine gangway_do0() bind(c)
      end subroutine
      end interface
      procedure(gangway_do0), bind(c) :: acc_wait_all
      procedure(gangway_do0), bind(c) :: acc_async_wait_all

      abstract interface
      subroutine gangway_do1(i) bind(c)
        integer(4), value :: i
      end subroutine
      end interface
      procedure(gangway_do1), bind(c) :: acc_set_device_type
      procedure(gangway_do1), bind(c) :: acc_init
      procedure(gangway_do1), bind(c) :: acc_shutdown
      procedure(gangway_do1), bind(c) :: acc_wait
      procedure(gangway_do1), bind(c) :: acc_async_wait
      procedure(gangway_do1), bind(c) :: acc_wait_all_device
      procedure(gangway_do1), bind(c) :: acc_wait_all_async
      procedure(gangway_do1), bind(c) :: acc_set_default_async

      abstract interface
      subroutine gangway_do2(i, j) bind(c)
        integer(4), value :: i, j
      end subroutine
      end interface
      procedure(gangway_do2), bind(c) :: acc_set_device_num
      procedure(gangway_do2), bind(c) :: acc_init_device
      procedure(gangway_do2), bind(c) :: acc_shutdown_device
      procedure(gangway_do2), bind(c) :: acc_wait_device
      procedure(gangway_do2), bind(c) :: acc_wait_async
      procedure(gangway_do2), bind(c) :: acc_wait_all_device_async

      abstract interface
      subroutine gangway_do3(i, j, k) bind(c)
        integer(4), value :: i, j, k
      end subroutine
      end interface
      procedure(gangway_do3), bind(c) :: acc_wait_device_async

      abstract interface
      function gangway_get0() bind(c)
        integer(4) :: gangway_get0
      end function
      end interface
      procedure(gangway_get0), bind(c) :: acc_get_device_type
      procedure(gangway_get0), bind(c) :: acc_get_default_async

      abstract interface
      function gangway_get1(i) bind(c)
        integer(4), value :: i
        integer(4) :: gangway_get1
      end function
      end interface
      procedure(gangway_get1), bind(c) :: acc_get_num_devices
      procedure(gangway_get1), bind(c) :: acc_get_device_num

      abstract interface
      function gangway_is0() bind(c)
        logical(4) :: gangway_is0
      end function
      end interface
      procedure(gangway_is0), bind(c) :: acc_async_test_all

      abstract interface
      pure function gangway_is1(i) bind(c)
        integer(4), value :: i
        logical(4) :: gangway_is1
      end function
      end interface
      procedure(gangway_is1), bind(c) :: acc_on_device
      procedure(gangway_is1), bind(c) :: acc_async_test
      procedure(gangway_is1), bind(c) :: acc_async_test_all_device

      abstract interface
      function gangway_is2(i, j) bind(c)
        integer(4), value :: i, j
        logical(4) :: gangway_is2
      end function
      end interface
      procedure(gangway_is2), bind(c) :: acc_async_test_device

      abstract interface
      function gangway_size(i, j, k) bind(c)
        integer(4), value :: i, j, k
        integer(8) :: gangway_size
      end function
      end interface
      procedure(gangway_size), bind(c) :: acc_get_property

      abstract interface
      subroutine gangway_text(dev_num, dev_type, property, string)
        integer(4), value :: dev_num, dev_type, property
        character(*), intent(out) :: string
      end subroutine
      end interface
      procedure(gangway_text) :: acc_get_property_string

      abstract interface
      function gangway_any(count, queues)
        integer(4), value :: count
        integer(4), intent(in) :: queues(*)
        integer(4) :: gangway_any
      end function
      end interface
      procedure(gangway_any) :: acc_wait_any

      abstract interface
      function gangway_stream(i) bind(c)
        integer(4), value :: i
        integer(8) :: gangway_stream
      end function
      end interface
      procedure(gangway_stream), bind(c) :: acc_get_cuda_stream

      abstract interface
      subroutine gangway_data(data_arg, bytes)
        real(4), target :: data_arg(..)
!dir$ ignore_tkr(tk) data_arg
        type(*), intent(in), optional :: bytes(..)
      end subroutine
      end interface
      procedure(gangway_data) :: acc_copyin
      procedure(gangway_data) :: acc_pcopyin
      procedure(gangway_data) :: acc_present_or_copyin
      procedure(gangway_data) :: acc_create
      procedure(gangway_data) :: acc_pcreate
      procedure(gangway_data) :: acc_present_or_create
      procedure(gangway_data) :: acc_copyout
      procedure(gangway_data) :: acc_copyout_finalize
      procedure(gangway_data) :: acc_delete
      procedure(gangway_data) :: acc_delete_finalize
      procedure(gangway_data) :: acc_update_device
      procedure(gangway_data) :: acc_update_self

      abstract interface
      subroutine gangway_queued(data_arg, bytes, async_arg)
        real(4), target :: data_arg(..)
!dir$ ignore_tkr(tk) data_arg
        type(*), intent(in), optional :: bytes(..)
        type(*), intent(in), optional :: async_arg(..)
      end subroutine
      end interface
      procedure(gangway_queued) :: acc_copyin_async
      procedure(gangway_queued) :: acc_create_async
      procedure(gangway_queued) :: acc_copyout_async
      procedure(gangway_queued) :: acc_copyout_finalize_async
      procedure(gangway_queued) :: acc_delete_async
      procedure(gangway_queued) :: acc_delete_finalize_async
      procedure(gangway_queued) :: acc_update_device_async
      procedure(gangway_queued) :: acc_update_self_async

      abstract interface
      function gangway_has(data_arg, bytes)
        real(4), target :: data_arg(..)
!dir$ ignore_tkr(tk) data_arg
        type(*), intent(in), optional :: bytes(..)
        logical(4) :: gangway_has
      end function
      end interface
      procedure(gangway_has) :: acc_is_present

      abstract interface
      function gangway_new(bytes)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(*), intent(in) :: bytes(..)
        type(c_ptr) :: gangway_new
      end function
      end interface
      procedure(gangway_new) :: acc_malloc

      abstract interface
      subroutine gangway_free(data_dev) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(c_ptr), value :: data_dev
      end subroutine
      end interface
      procedure(gangway_free), bind(c) :: acc_free

      abstract interface
      function gangway_find(data_arg) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        real(4) :: data_arg(*)
!dir$ ignore_tkr data_arg
        type(c_ptr) :: gangway_find
      end function
      end interface
      procedure(gangway_find), bind(c) :: acc_deviceptr

      abstract interface
      function gangway_back(data_dev) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(c_ptr), value :: data_dev
        type(c_ptr) :: gangway_back
      end function
      end interface
      procedure(gangway_back), bind(c) :: acc_hostptr

      abstract interface
      subroutine gangway_unmap(data_arg) bind(c)
        real(4) :: data_arg(*)
!dir$ ignore_tkr data_arg
      end subroutine
      end interface
      procedure(gangway_unmap), bind(c) :: acc_unmap_data

      abstract interface
      subroutine gangway_copy(to, from, bytes)
        real(4), target :: to(..)
!dir$ ignore_tkr(tk) to
        real(4), target :: from(..)
!dir$ ignore_tkr(tk) from
        type(*), intent(in) :: bytes(..)
      end subroutine
      end interface
      procedure(gangway_copy) :: acc_map_data
      procedure(gangway_copy) :: acc_memcpy_to_device
      procedure(gangway_copy) :: acc_memcpy_from_device
      procedure(gangway_copy) :: acc_memcpy_device

      abstract interface
      subroutine gangway_qcopy(to, from, bytes, async_arg)
        real(4), target :: to(..)
!dir$ ignore_tkr(tk) to
        real(4), target :: from(..)
!dir$ ignore_tkr(tk) from
        type(*), intent(in) :: bytes(..)
        type(*), intent(in) :: async_arg(..)
      end subroutine
      end interface
      procedure(gangway_qcopy) :: acc_memcpy_to_device_async
      procedure(gangway_qcopy) :: acc_memcpy_from_device_async
      procedure(gangway_qcopy) :: acc_memcpy_device_async

      abstract interface
      subroutine gangway_d2d(to, from, bytes, i, j)
        real(4), target :: to(..)
!dir$ ignore_tkr(tk) to
        real(4), target :: from(..)
!dir$ ignore_tkr(tk) from
        type(*), intent(in) :: bytes(..)
        integer(4), value :: i, j
      end subroutine
      end interface
      procedure(gangway_d2d) :: acc_memcpy_d2d

      abstract interface
      subroutine gangway_link(ptr) bind(c)
        real(4), pointer, intent(in) :: ptr(..)
!dir$ ignore_tkr(tkp) ptr
      end subroutine
      end interface
      procedure(gangway_link), bind(c) :: acc_attach
      procedure(gangway_link), bind(c) :: acc_detach
      procedure(gangway_link), bind(c) :: acc_detach_finalize
