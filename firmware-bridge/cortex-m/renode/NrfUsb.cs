// The USBD of an nRF52840 with a host behind it, which enumerates a serial port and joins that to a
// terminal. Renode's own model has no OUT endpoints, so nothing can be sent to it.
//
// Every transfer takes no time, and no packet is lost.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.Memory;

namespace Antmicro.Renode.Peripherals.Qcrypt
{
    public class NrfUsb : IDoubleWordPeripheral, IKnownSize
    {
        public NrfUsb(IMachine machine, MappedMemory ram)
        {
            this.machine = machine;
            this.ram = ram;
        }

        public long Size => 0x1000;

        public void Connect(int descriptor) => terminal = new Terminal(machine, descriptor);

        public void Reset()
        {
            Array.Clear(registers);
            (enumeration, transfer, isOpen, armed) = (null, null, false, 0);
        }

        public uint ReadDoubleWord(long offset)
        {
            // The driver reads these first, so the host acts between two of its steps.
            if(offset == EventsUsbReset)
            {
                StartNextTransfer();
            }
            else if(offset == EpDataStatus)
            {
                OfferPacket();
            }
            return this[offset];
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            switch(offset)
            {
            case EventCause or EpStatus or EpDataStatus:
                this[offset] &= ~value;
                break;
            case Enable:
                this[EventCause] |= CauseReady;
                break;
            case UsbPullUp:
                (this[EventsUsbReset], enumeration) = (1, Enumerate().GetEnumerator());
                break;
            case >= TasksStartEpIn and < TasksStartEpIn + 32:
                SendToHost((int)(offset - TasksStartEpIn) / 4);
                break;
            case >= TasksStartEpOut and < TasksStartEpOut + 32:
                CopyToRam((int)(offset - TasksStartEpOut) / 4);
                break;
            case >= SizeEpOut and < SizeEpOut + 32:
                armed |= 1u << (int)(offset - SizeEpOut) / 4;
                break;
            case TasksEp0RcvOut when transfer?.Data.Count > 0:
                packets[0] = transfer.Data.ToArray();
                (this[SizeEpOut], this[EventsEp0DataDone]) = ((uint)packets[0].Length, 1);
                break;
            case TasksEp0Status:
                transfer = null;
                break;
            case TasksEp0Stall:
                Rules.Require(value == 0, "the device refused a request of its enumeration");
                break;
            default:
                this[offset] = value;
                break;
            }
        }

        // The requests that Linux makes of a port of the class CDC ACM, up to its opening.
        private IEnumerable<Transfer> Enumerate()
        {
            Transfer device = new(0x80, 6, 0x100, 0, 64), configuration = new(0x80, 6, 0x200, 0, 255);
            yield return device;
            yield return new(0, SetAddress, 1, 0, 0);
            yield return configuration;
            var serial = new Transfer(0x80, 6, 0x300 | device.Data[16], 0x409, 255);
            yield return serial;
            var identifiers = Convert.ToHexString(device.Data.GetRange(8, 4).ToArray());
            var number = Encoding.Unicode.GetString(serial.Data.Skip(2).ToArray());
            Rules.Require(identifiers == "09120100" && number.StartsWith("QCRYPT"), "the device is not a token");

            var descriptors = new List<List<byte>>();
            for(var at = 0; at < configuration.Data.Count; at += configuration.Data[at])
            {
                descriptors.Add(configuration.Data.GetRange(at, configuration.Data[at]));
            }
            var control = descriptors.Single(it => it[1] == 4 && it[5] == 2 && it[6] == 2)[2];
            var bulk = descriptors.Where(it => it[1] == 5 && it[3] == 2).Select(it => it[2]).Order().ToArray();
            (bulkOut, bulkIn) = (bulk[0], bulk[1] - 0x80);
            yield return new(0, 9, 1, 0, 0);
            yield return new(0x21, 0x20, 0, control, 7) { Data = { 0x00, 0xc2, 0x01, 0x00, 0, 0, 8 } };
            yield return new(0x21, 0x22, 3, control, 0);
            isOpen = true;
        }

        private void StartNextTransfer()
        {
            var isIdle = transfer == null && (this[EventsUsbReset] | this[EventsEp0Setup] | this[EventsEp0DataDone]) == 0;
            if(isIdle && enumeration?.MoveNext() == true)
            {
                var (type, request, value, index, length) = transfer = enumeration.Current;
                var setup = new[] { type, request, value, value >> 8, index, index >> 8, length, length >> 8 };
                for(var at = 0; at < setup.Length; at++)
                {
                    this[BmRequestType + 4 * at] = (byte)setup[at];
                }
                this[EventsEp0Setup] = 1;
                // The peripheral concludes this one by itself.
                transfer = request == SetAddress ? null : transfer;
            }
        }

        private void OfferPacket()
        {
            if(isOpen && (armed & this[EpOutEn] & 1 << bulkOut) != 0 && terminal.Read(PacketLength) is { Length: > 0 } packet)
            {
                (packets[bulkOut], this[SizeEpOut + 4 * bulkOut]) = (packet, (uint)packet.Length);
                this[EpDataStatus] |= 1u << 16 + bulkOut;
                armed &= ~(1u << bulkOut);
            }
        }

        private void CopyToRam(int endpoint)
        {
            // Through the bus, each packet would have Renode search all the code that it has translated.
            var at = OffsetInRam(EpOut + 0x14 * endpoint);
            foreach(var value in packets[endpoint])
            {
                Marshal.WriteByte(ram.GetSegment(at / ram.SegmentSize), at++ % ram.SegmentSize, value);
            }
            this[EventsEndEpOut + 4 * endpoint] = 1;
        }

        private void SendToHost(int endpoint)
        {
            var length = (int)this[EpIn + 0x14 * endpoint + 4];
            var packet = length == 0 ? new byte[0] : ram.ReadBytes(OffsetInRam(EpIn + 0x14 * endpoint), length);
            this[EventsEndEpIn + 4 * endpoint] = 1;
            if(endpoint == 0)
            {
                transfer.Data.AddRange(packet);
                this[EventsEp0DataDone] = 1;
                transfer = (this[Shorts] & DataDoneToStatus) != 0 ? null : transfer;
                return;
            }
            Rules.Require(isOpen && endpoint == bulkIn && length <= PacketLength, "a packet had no reader");
            this[EpDataStatus] |= 1u << endpoint;
            // A host passes on nothing before a short packet.
            toHost.AddRange(packet);
            if(length < PacketLength)
            {
                terminal.Write(toHost.ToArray());
                toHost.Clear();
            }
        }

        private int OffsetInRam(long pointer)
        {
            Rules.Require(this[pointer] - RamStart < ram.Size, "a buffer is outside RAM, where EasyDMA cannot reach");
            return (int)(this[pointer] - RamStart);
        }

        private ref uint this[long offset] => ref registers[offset / 4];

        private record Transfer(int Type, int Request, int Value, int Index, int Length)
        {
            public List<byte> Data { get; } = new();
        }

        private Terminal terminal;
        private IEnumerator<Transfer> enumeration;
        private Transfer transfer;
        private bool isOpen;
        private int bulkOut;
        private int bulkIn;
        // The OUT endpoints that would take a packet.
        private uint armed;

        private readonly IMachine machine;
        private readonly MappedMemory ram;
        private readonly uint[] registers = new uint[0x400];
        private readonly byte[][] packets = new byte[8][];
        private readonly List<byte> toHost = new();

        private const int PacketLength = 64, SetAddress = 5;
        private const uint RamStart = 0x20000000, CauseReady = 1 << 11, DataDoneToStatus = 1 << 2;
        private const long TasksStartEpIn = 0x004, TasksStartEpOut = 0x028;
        private const long TasksEp0RcvOut = 0x04c, TasksEp0Status = 0x050, TasksEp0Stall = 0x054;
        private const long EventsUsbReset = 0x100, EventsEndEpIn = 0x108, EventsEp0DataDone = 0x128;
        private const long EventsEndEpOut = 0x130, EventsEp0Setup = 0x15c;
        private const long Shorts = 0x200, EventCause = 0x400, EpStatus = 0x468, EpDataStatus = 0x46c;
        private const long BmRequestType = 0x480, SizeEpOut = 0x4a0, Enable = 0x500, UsbPullUp = 0x504;
        private const long EpOutEn = 0x514, EpIn = 0x600, EpOut = 0x700;
    }
}
